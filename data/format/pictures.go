package format

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // for image.Decode
	_ "image/png"
	"io"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"

	"github.com/disintegration/imaging"

	"github.com/lowrank-go/lowrank/data"
	"github.com/lowrank-go/lowrank/internal/plumbing/fault"
	"github.com/lowrank-go/lowrank/internal/plumbing/memory"
	"github.com/lowrank-go/lowrank/internal/plumbing/parallel"
	"github.com/lowrank-go/lowrank/internal/plumbing/textfile"
)

var isPicture = regexp.MustCompile(`(?i)\.(png|jpe?g)$`).MatchString

// readPictures makes a row of each file, with its pixels line by line.
func (p *parser) readPictures(ctx context.Context, files []shardFile) (*data.Matrix, Info, error) {
	defer p.builder.Discard()
	if p.laidOut() || p.Skip != 0 || p.Comment != "" || p.Array != "" {
		return nil, p.info, fault.Settingf("the files are pictures, to which the options for a table's layout do not apply")
	}
	size, err := sizeOfPictures(files)
	if err != nil {
		return nil, p.info, err
	}
	const decodingBytes, heldPixels = 32, 1 << 18 // a pixel takes up to that much while it is decoded
	pixels := size.X * size.Y
	step := max(runtime.GOMAXPROCS(0), heldPixels/pixels)
	job := fmt.Sprintf("decoding pictures of %d x %d", size.Y, size.X)
	need := decodingBytes * float64(min(step, len(files))) * float64(pixels)
	if err := (memory.Budget{Limit: p.MemoryLimit}).CheckReading(job, need); err != nil {
		return nil, p.info, err
	}
	first, err := upright(files[0].Path)
	if err != nil {
		return nil, p.info, err
	}
	size = first.Bounds().Size()
	if err := p.claim(len(files), pixels, float64(len(files))*float64(pixels)); err != nil {
		return nil, p.info, err
	}
	coloured := 0
	for part := range slices.Chunk(files, step) {
		greys, errs := make([]grey, len(part)), make([]error, len(part))
		parallel.For(len(part), func(i int) { greys[i], errs[i] = readGrey(part[i].Path, files[0].Path, size) })
		if err := cmp.Or(cmp.Or(errs...), ctx.Err(), p.builder.Err()); err != nil {
			return nil, p.info, err
		}
		for i, picture := range greys {
			if picture.coloured {
				coloured++
			}
			for j, value := range picture.pixels {
				p.add(len(p.rowLabels), j, value)
			}
			p.rowLabels = append(p.rowLabels, tidyLabel(part[i].Name))
		}
	}
	if coloured > 0 {
		p.note("%d of the pictures have colours or are transparent, and were read in grey on white", coloured)
	}
	p.info.Format = Pictures
	if !p.Transpose {
		p.info.Picture = [2]int{size.Y, size.X}
	}
	if err := cmp.Or(p.keepAll(p.rowLabels), p.applyNames()); err != nil {
		return nil, p.info, err
	}
	m, err := p.build()
	return m, p.info, err
}

// sizeOfPictures reads only the headers.
func sizeOfPictures(files []shardFile) (image.Point, error) {
	sizes, errs := make([]image.Point, len(files)), make([]error, len(files))
	parallel.For(len(files), func(i int) {
		errs[i] = withPicture(files[i].Path, func(r io.Reader) error {
			config, _, err := image.DecodeConfig(r)
			sizes[i] = image.Pt(config.Width, config.Height)
			return err
		})
	})
	if err := cmp.Or(errs...); err != nil {
		return image.Point{}, err
	}
	counts, usual := map[image.Point]int{}, sizes[0]
	for _, size := range sizes {
		counts[onItsSide(size)]++
		if counts[onItsSide(size)] > counts[onItsSide(usual)] {
			usual = size
		}
	}
	if odd := slices.IndexFunc(sizes, func(size image.Point) bool { return onItsSide(size) != onItsSide(usual) }); odd >= 0 {
		return usual, fault.Errorf(data.ErrMismatch, "%s is %d x %d, where %d of the %d pictures are %d x %d (height by width); give all one size",
			files[odd].Path, sizes[odd].Y, sizes[odd].X, counts[onItsSide(usual)], len(files), usual.Y, usual.X)
	}
	if usual.X == 0 || usual.Y == 0 {
		return usual, fault.Errorf(ErrContents, "%s has no pixels", files[0].Path)
	}
	return usual, nil
}

// onItsSide is the same for a picture and its rotation.
func onItsSide(size image.Point) image.Point {
	return image.Pt(max(size.X, size.Y), min(size.X, size.Y))
}

// upright decodes a picture, and rotates it as its EXIF notes ask.
func upright(path string) (picture image.Image, err error) {
	err = withPicture(path, func(r io.Reader) (err error) {
		picture, err = imaging.Decode(r, imaging.AutoOrientation(true))
		return err
	})
	return picture, err
}

func withPicture(path string, use func(io.Reader) error) error {
	return textfile.With(path, func(file *os.File) error {
		if err := use(bufio.NewReader(file)); err != nil {
			return fault.Errorf(ErrContents, "this is no whole PNG or JPEG picture (%w)", err)
		}
		return nil
	})
}

// grey is a picture's pixels from 0, for black, to 255.
type grey struct {
	pixels   []float64
	coloured bool
}

func readGrey(path, first string, size image.Point) (g grey, err error) {
	picture, err := upright(path)
	if err != nil {
		return g, err
	}
	if own := picture.Bounds().Size(); own != size {
		return g, fault.Errorf(data.ErrMismatch, "%s is %d x %d, where %s is %d x %d (height by width); give all one size",
			path, own.Y, own.X, first, size.Y, size.X)
	}
	return inGrey(picture), nil
}

func inGrey(picture image.Image) grey {
	const white, step = 0xffff, 0x101
	bounds := picture.Bounds()
	g := grey{pixels: make([]float64, 0, bounds.Dx()*bounds.Dy())}
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			red, green, blue, alpha := picture.At(x, y).RGBA()
			level := float64(red) / step
			if red != green || red != blue || alpha != white {
				opaque := color.RGBA64{R: uint16(red + white - alpha), G: uint16(green + white - alpha),
					B: uint16(blue + white - alpha), A: white}
				level, g.coloured = math.Round(float64(color.Gray16Model.Convert(opaque).(color.Gray16).Y)/step), true
			}
			g.pixels = append(g.pixels, level)
		}
	}
	return g
}
