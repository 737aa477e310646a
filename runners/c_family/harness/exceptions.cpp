// Turns what a C++ port throws into a reply.
#include <cxxabi.h>
#include <exception>
#include <typeinfo>

#include "normcheck.h"

static void report(const char *message) {
    const std::type_info *type = abi::__cxa_current_exception_type();
    char *name = type ? abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr) : nullptr;
    normcheck_fail(NORMCHECK_RAISED, "raised %s%s%s", name ? name : "an exception", *message ? ": " : "", message);
    __builtin_free(name);
}

void normcheck_attempt(int binding) {
    try {
        normcheck_call(binding);
    } catch (const std::exception &error) {
        report(error.what());
    } catch (const char *message) {
        report(message);
    } catch (...) {
        report("");
    }
}
