import signal

# A shell starts a background job with Ctrl-C ignored, which its children would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)
