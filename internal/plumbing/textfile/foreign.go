package textfile

import (
	"bytes"
	"errors"
	"regexp"
)

const saveArray = "save the matrix with numpy.save or scipy.sparse.save_npz"

// foreign lists formats that users have and that are not read, by their first bytes.
var foreign = []struct{ magic, advice string }{
	{"\x89HDF\r\n", "HDF5 (.h5, .h5ad, .loom); open it with h5py or anndata, and " + saveArray},
	{"\x80\x02", pickle}, {"\x80\x03", pickle}, {"\x80\x04", pickle}, {"\x80\x05", pickle},
	{"\xba\x16\x4f\x2f", "fastText's own .bin model; use its .vec file, or save the vectors in word2vec format"},
	{"\xd0\xcf\x11\xe0", "an old Excel workbook (.xls); save the sheet as CSV"},
	{"MATLAB 5.0 MAT", matlab}, {"MATLAB 7.3 MAT", matlab},
	{"X\n\x00\x00\x00", rData}, {"RDX2\nX\n", rData}, {"RDX3\nX\n", rData},
	{"ARROW1\x00", "Arrow or Feather; save it as Parquet or CSV"},
	{"SQLite format 3\x00", "an SQLite database; export the table as CSV"},
	{"\x89PNG\r\n", onePicture}, {"\xff\xd8\xff", onePicture},
	{"GIF87a", otherPicture}, {"GIF89a", otherPicture}, {"II*\x00", otherPicture}, {"MM\x00*", otherPicture},
	{"%PDF-", "a PDF; save its text or its table as a text file"},
	{"\xfd7zXZ\x00", "compressed with xz; unpack it, or use gzip"},
}

const (
	pickle       = "a Python pickle; load it in Python, and " + saveArray + ", or word vectors with save_word2vec_format"
	onePicture   = "one picture; to make a row of each of several, name their folder"
	otherPicture = "a picture in a format that is not read; save it as PNG, and name the folder of all such pictures"
	matlab       = "a MATLAB file; load it with scipy.io.loadmat, and " + saveArray
	rData        = "R's own format; save the matrix with Matrix::writeMM or write.csv"
)

// RefuseForeign names a file's format, and what to save instead, if its first bytes show one that is not read.
func RefuseForeign(head []byte) error {
	for _, format := range foreign {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return errors.New("this is " + format.advice)
		}
	}
	if pictureHead.Match(head) {
		return errors.New("this is " + otherPicture)
	}
	return nil
}

// pictureHead matches PBM, PGM and PPM, WebP, and BMP.
var pictureHead = regexp.MustCompile(`(?s)^(P[1-6]\s+(#|\d+ \d+\s)|RIFF.{1,4}WEBP|BM.{1,4}\x00{4})`)
