"""ONNX Runtime's rate of prediction on random pictures.

onnx_runtime.py FILE STEPS
"""

import json
import os
import sys
import timeit
from functools import partial

import numpy as np
import onnxruntime

if __name__ == "__main__":
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(os.environ["OMP_NUM_THREADS"])
    session = onnxruntime.InferenceSession(sys.argv[1], options, providers=["CPUExecutionProvider"])
    pictures = np.random.default_rng(0).random(session.get_inputs()[0].shape, np.float32)
    step, steps = partial(session.run, None, {"pictures": pictures}), int(sys.argv[2])
    timeit.timeit(step, number=2)
    print(json.dumps({"rows_per_second": len(pictures) * steps / timeit.timeit(step, number=steps)}))
