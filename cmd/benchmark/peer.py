"""MATRIX.npz RANK true|false [SOLVER...]: prints each solver's seconds, and the error of its subspace."""
import importlib.util
import json
import sys
import time

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import svds

path, rank, center, chosen = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "true", sys.argv[4:]
matrix = sparse.load_npz(path).tocsr().astype(float)
if center:  # for free, while lowrank's time includes it
    matrix = matrix.toarray()
    matrix -= matrix.mean(0)
norm = np.sum((matrix if center else matrix.data) ** 2)

seeded = {"random_state": 0}  # so that a solver that reaches the tolerance does so in every repeat
calls = {}
if rank < min(matrix.shape) / 5:
    calls["ARPACK"] = lambda m: svds(m, rank, **seeded)[2]
    calls["loose ARPACK"] = lambda m: svds(m, rank, tol=0.01, **seeded)[2]
    calls["PROPACK"] = lambda m: svds(m, rank, solver="propack", **seeded)[2]
else:
    calls["LAPACK"] = lambda m: linalg.svd(m if center else m.toarray(), False)[2][:rank]
if importlib.util.find_spec("sklearn"):
    from sklearn import decomposition

    calls["TruncatedSVD"] = lambda m: decomposition.TruncatedSVD(rank, **seeded).fit(m).components_
    if center:
        calls["PCA"] = lambda m: decomposition.PCA(rank, **seeded).fit(m).components_

svds(np.random.rand(300, 300), 5)  # starts the libraries' threads
attempts = []
for precision in "float32", "float64":
    typed = matrix.astype(precision)
    for name, call in calls.items():
        solver = f"{name} {precision}"
        if chosen and solver not in chosen:
            continue
        start = time.perf_counter()
        try:
            axes = call(typed)
        except linalg.LinAlgError:  # PROPACK gives up on some matrices
            continue
        seconds = time.perf_counter() - start
        basis = linalg.qr(axes.T.astype(float), mode="economic")[0]
        attempts.append({"Solver": solver, "Seconds": seconds, "Error": norm - np.sum((matrix @ basis) ** 2)})
json.dump(attempts, sys.stdout)
