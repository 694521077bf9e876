# The tests build the delegate themselves. This target only lets clang-tidy see that its source is C.
add_library(test_delegate OBJECT EXCLUDE_FROM_ALL tflite/delegate.c)
