// expect: pass rms_norm with --function extending --op rms_norm
// expect: pass rms_norm with --function compiled --op rms_norm
// expect: pass rms_norm with --function rmsNorm
// expect: pass rms_norm with --function exported --op rms_norm
// expect: pass rms_norm with --function returned --op rms_norm
// expect: pass rms_norm with --function onWindow --op rms_norm
// expect: error with --function closure --op rms_norm saying it needs eps
window.EPSILON = 1e-6;

Array.prototype.total = function () {
  return this.reduce((sum, value) => sum + value, 0);
};

function plain(x, weight, eps) {
  squares = x.map((value) => value * value).total();
  return x.map((value, i) => (value * weight[i]) / Math.sqrt(squares / x.length + eps));
}

(function (root, factory) {
  root.Norms = factory(root.jQuery);
})(window, function ($) {
  "use strict";
  var tiny = EPSILON,
    canvas = $("canvas");
  canvas.draw(rmsNorm([1], [1]));
  return { rmsNorm: rmsNorm };

  function rmsNorm(x, weight) {
    return plain(x, weight, tiny);
  }
});

(function (root) {
  root.exported = function (x, weight, eps) {
    return plain(x, weight, eps);
  };
  root.alert("ready");
})(this);

const Library = (() => {
  const page = document.body;
  return {
    page,
    returned(x, weight, eps) {
      return plain(x, weight, eps);
    },
  };
})();

window.onWindow = (x, weight) => plain(x, weight, window.EPSILON);

function make(eps) {
  const closure = (x, weight) => plain(x, weight, eps);
  return closure;
}

const App = {};
App.maths = { plain };
(function (app) {
  app.extending = (x, weight, eps) => app.maths.plain(x, weight, eps);
})(App);

var Namespace;
(function (Namespace) {
  Namespace.TINY = 1e-6;
  function compiled(x, weight) {
    return plain(x, weight, Namespace.TINY);
  }
})(Namespace || (Namespace = {}));

// no driver: it needs a browser.
