package sheet

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
)

// checkPages refuses a column's part of a row group if one of its pages, which are unpacked whole, would not fit in memory.
func checkPages(file *parquet.File, chunk *format.ColumnMetaData) error {
	const copies = 6 // as unpacked, as decoded, and as text, each in a buffer that grows
	check := func(bytes int64) error {
		return memory.Check(fmt.Sprintf("a page of the column %.40q", strings.Join(chunk.PathInSchema, ".")), copies*float64(bytes))
	}
	if check(chunk.TotalUncompressedSize) == nil {
		return nil
	}
	pages := pagesOf(file, chunk)
	for at := int64(0); at < pages.Size(); {
		header, err := nextHeader(pages)
		if err == nil {
			err = check(int64(header.UncompressedPageSize))
		}
		if err == nil {
			at, err = pages.Seek(int64(max(0, header.CompressedPageSize)), io.SeekCurrent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func pagesOf(file *parquet.File, chunk *format.ColumnMetaData) *io.SectionReader {
	return io.NewSectionReader(file, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset), chunk.TotalCompressedSize)
}

func nextHeader(pages io.Reader) (header format.PageHeader, err error) {
	err = thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(pages)).Decode(&header)
	return header, err
}
