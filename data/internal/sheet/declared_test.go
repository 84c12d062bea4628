package sheet

import "testing"

// Whatever the metadata and the path say, each field keeps a way to be read.
func FuzzDeclarations(f *testing.F) {
	f.Add(`{"index_columns":["b",{"kind":"range","name":3,"start":5,"step":-1}],"columns":[{"field_name":"a","metadata":{"timezone":"+01:00"}}]}`, "x/k=a%20b/f")
	f.Fuzz(func(t *testing.T, description, path string) {
		a, b := &Field{Name: "a"}, &Field{Name: "b"}
		file := &Parquet{Fields: []*Field{a, b}}
		file.believePandas(description)
		stored := 0
		for _, field := range append(file.Fields, partitionOf(path)...) {
			if field == a || field == b {
				stored++
			} else {
				field.AppendText(nil, field.made(3))
			}
		}
		if stored != 2 {
			t.Fatalf("%d of the two stored fields are left", stored)
		}
	})
}
