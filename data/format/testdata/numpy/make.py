"""Writes one matrix in the ways that NumPy and SciPy can, into the current folder."""

import numpy as np
import scipy.sparse as sp

x = np.array([[1, 0, 3], [0, 5, 6]])
for name, dtype in {"f8": "<f8", "f4": "<f4", "f2": "<f2", "i8": "<i8", "u1": "u1", "big-i2": ">i2"}.items():
    np.save(f"{name}.npy", x.astype(dtype))
np.save("fortran.npy", np.asfortranarray(x.astype("f4")))
np.savez("dense.npz", x)
sp.save_npz("csr.npz", sp.csr_matrix(x.astype("f4")))
sp.save_npz("csc.npz", sp.csc_array(x), compressed=False)
sp.save_npz("coo.npz", sp.coo_matrix(x))
sp.save_npz("coo-array.npz", sp.coo_array(x.astype("f8")))
