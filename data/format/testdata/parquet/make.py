"""Writes the Parquet files of this folder with pandas and pyarrow."""
import datetime
import decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

table = pd.DataFrame({"x": [1.5, 0], "y": np.int8([0, -3]), "z": np.uint32([2, 4000000000])}, index=["神 a", "b"])
table.to_parquet("table.parquet")
table.rename_axis("gene").astype({"x": "float16"}).to_parquet("table-named.parquet", compression="zstd")
pq.write_table(pa.table({
    "name": ["神 a", "b"], "tags": [["p"], []], "x": pa.array([decimal.Decimal("1.50"), None], pa.decimal128(20, 2)),
    "y": pa.array([decimal.Decimal(0), decimal.Decimal(-3)], pa.decimal128(5, 1)), "z": pa.array([2, 4000000000], pa.uint64()),
    "day": [datetime.date(2020, 1, 2)] * 2}), "table-types.parquet", compression="gzip", data_page_version="2.0")
triplets = pd.DataFrame({"timestamp": pd.to_datetime(["2020-01-01"] * 4), "user": pd.Categorical(["神 a", "b", "神 a", "b"]),
                         "item": ["x", "y", "z", "z"], "rating": [1.5, -3, 2, 4e9]})
triplets.to_parquet("triplets.parquet", row_group_size=3)
triplets.set_axis([7, 3, 9, 1]).to_parquet("triplets-index.parquet", compression=None, write_page_checksum=True)
