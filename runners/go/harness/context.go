package harness

import "context"

// Background is passed for a context, so that the glue needs no import that could clash.
var Background = context.Background()
