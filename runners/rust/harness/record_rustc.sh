#!/bin/sh
# Cargo's RUSTC_WRAPPER. It builds everything but the port's own crate, for which it only records
# the variables and the command line, so that normcheck can build a copy in the same way.
case " $* " in
*" --cfg=normcheck_record "*)
    env -0 >"$NORMCHECK_RECORD/variables"
    printf '%s\0' "$@" >"$NORMCHECK_RECORD/arguments"
    exit 1
    ;;
esac
exec "$@"
