"""Writes each data frame of this folder as Parquet and as the CSV that has the same matrix, with pandas, polars and DuckDB."""
import datetime
import shutil

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

values = {"a": [1.5, 0, 2, 7], "b": [0, -3, 4, 1], "c": [True, False, True, True]}
hours = pd.date_range("2021-03-27 23:00", periods=4, freq="h")
for name, index in {
    "float": pd.Index([0.5, 1.5, 2.25, 9.5], name="depth"),
    "range": pd.RangeIndex(10, 2, -2),
    "days": pd.date_range("1969-12-30", periods=4, name="day"),
    "hours": hours,
    "millis": hours + pd.to_timedelta([0, 5, 0, 120], "ms"),
    "offset": hours.tz_localize(datetime.timezone(datetime.timedelta(hours=-5))),
    "clock": pd.Index([datetime.time(9, minute) for minute in range(4)]),
}.items():
    frame = pd.DataFrame(values, index=index)
    frame.to_parquet(f"index-{name}.parquet")
    frame.rename_axis(None).to_csv(f"index-{name}.csv")

frame = pd.DataFrame(values, index=hours.rename("at"))
frame.to_parquet("int96.parquet", use_deprecated_int96_timestamps=True)
frame.to_csv("int96.csv")

frame = pd.DataFrame(values, index=pd.MultiIndex.from_product([["n", "s"], [2020, 2021]], names=["region", "year"]))
frame.to_parquet("levels.parquet")
frame.set_axis([f"{region}/{year}" for region, year in frame.index]).to_csv("levels.csv")
frame[["a"]].to_parquet("levels-series.parquet")
frame[["a"]].to_csv("levels-series.csv")

frame = pd.DataFrame({"name": ["p", "", "r", "s"], "remark": ["x", None, "", "z"], **values, "wait": pd.to_timedelta([1, 2, 3, 4], "s")})
frame.astype({"name": object, "remark": object}).to_parquet("fastparquet.parquet", engine="fastparquet", compression="gzip", row_group_offsets=3, index=False)
frame.to_csv("fastparquet.csv", index=False)

frame = pl.DataFrame({"name": ["p", "q", "r", "s"], **values, "at": [datetime.time(9)] * 4}, strict=False)
frame.with_columns(pl.col("name").cast(pl.Categorical)).write_parquet("polars.parquet")
frame.write_csv("polars.csv")
vectors = np.arange(12, dtype=np.float32).reshape(4, 3) / 4
pl.DataFrame({"title": list("wxyz"), "doc_id": [7, 8, 9, 5], "vector": vectors}).write_parquet("polars-array.parquet")
with open("polars-array.csv", "w") as file:
    file.writelines(f"{label},{','.join(map(str, row))}\n" for label, row in zip([7, 8, 9, 5], vectors))

events = duckdb.sql("""select * from (values (1, 'a b', 2.5, date '2020-01-01'), (2, 'c/d', 1, date '2020-01-01'), (3, 'a b', 4, date '2020-01-01'),
    (1, 'c/d', 3, date '2020-01-02'), (3, 'c/d', 5, date '2020-01-02')) t("user", item, rating, "day")""")
for key in ["day", "item"]:
    shutil.rmtree(f"by-{key}.parquet", ignore_errors=True)
    duckdb.sql(f"copy events to 'by-{key}.parquet' (format parquet, partition_by ({key}))")
    events.write_csv(f"by-{key}.csv")

vector = pa.struct([("type", pa.int8()), ("size", pa.int32()), ("indices", pa.list_(pa.int32())), ("values", pa.list_(pa.float64()))])
pq.write_table(pa.table({"label": [1.0], "features": pa.array([{"type": 1, "values": [1.0, 2.0]}], vector)}), "spark-vector.refused")
pq.write_table(pa.table({"v": [[1.0, 2.0], [3.0], [4.0, 5.0]]}), "ragged.refused")
pq.write_table(pa.table({"v": [[1.0, 2.0], [3.0, 4.0]], "w": [[1], [2]]}), "two-lists.refused")
pq.write_table(pa.table({"a": ["1", "2"], "b": ["3.5", "4.5"], "c": ["5", "6"], "d": ["7", "8"]}), "strings.refused")
