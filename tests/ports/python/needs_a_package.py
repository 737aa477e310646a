# expect: pass rms_norm float64 saying a_package_that_is_not_installed
# no driver: it imports a package that is not installed.
import math

import a_package_that_is_not_installed as plotting


def rms_norm(x: list[float], weight, eps):
    root = math.sqrt(sum(value * value for value in x) / len(x) + eps)
    return [w * value / root for value, w in zip(x, weight, strict=True)]


plotting.draw(rms_norm([3.0, 4.0], [1.0, 1.0], 1e-6))
