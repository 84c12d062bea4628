"""Writes two small files that unpack to far more than they hold."""
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

rows = np.arange(100_000)
names = pa.DictionaryArray.from_arrays(pa.array(np.zeros(len(rows), "int32")), pa.array(["x" * (1 << 20)]))
pq.write_table(pa.table({"name": names, "a": rows % 7 * 1.5, "b": rows % 5 * 1.5}), "repeated-text.parquet",
               compression="zstd", store_schema=False, write_statistics=False, dictionary_pagesize_limit=1 << 30)
pq.write_table(pa.table({"name": pa.array(["x" * 600_000_000, "b"], pa.large_string()), "a": [1.0, 2], "b": [3.0, 5]}), "long-text.parquet",
               compression="zstd", write_statistics=False)
