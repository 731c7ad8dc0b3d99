import os
import signal

# The tests already run one process on each core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# A background job inherits an ignored SIGINT, and would pass it on to the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
