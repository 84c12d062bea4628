package sheet

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"
)

// paddedPages reads plain strings as fastparquet writes them, with spare bytes at the end of each page.
// The library reads those too, but prints a warning for each, which nothing can turn off.
type paddedPages struct {
	pages *io.SectionReader
	codec format.CompressionCodec
	depth int // the definition level of a value that is not null
}

// newPaddedPages returns nil unless the chunk starts with such a page.
func newPaddedPages(file *parquet.File, chunk *format.ColumnMetaData, depth int) *paddedPages {
	header, err := nextHeader(pagesOf(file, chunk))
	if err != nil || !isPlain(header) {
		return nil
	}
	return &paddedPages{pagesOf(file, chunk), chunk.Codec, depth}
}

func isPlain(header format.PageHeader) bool {
	return header.Type == format.DataPage && header.DataPageHeader.V.Encoding == format.Plain
}

// next returns the values of a page, or io.EOF. A malformed one may cause a panic, as in the library.
func (p *paddedPages) next() (values []Value, err error) {
	if at, _ := p.pages.Seek(0, io.SeekCurrent); at >= p.pages.Size() {
		return nil, io.EOF
	}
	header, err := nextHeader(p.pages)
	if err != nil || !isPlain(header) {
		return nil, errors.New("a page of strings has no header")
	}
	packed, err := io.ReadAll(io.LimitReader(p.pages, int64(header.CompressedPageSize)))
	if err != nil {
		return nil, err
	}
	page, err := parquet.LookupCompressionCodec(p.codec).Decode(nil, packed)
	var levels []byte
	if err == nil && p.depth > 0 {
		end := 4 + binary.LittleEndian.Uint32(page)
		levels, err = (&rle.Encoding{BitWidth: bits.Len(uint(p.depth))}).DecodeLevels(nil, page[4:end])
		page = page[end:]
	}
	for i := 0; i < int(header.DataPageHeader.V.NumValues) && err == nil; i++ {
		value := parquet.NullValue()
		if p.depth == 0 || int(levels[i]) == p.depth {
			var text []byte
			text, page, err = plain.NextByteArray(page)
			value = parquet.ByteArrayValue(text)
		}
		values = append(values, value)
	}
	return values, err
}
