package sheet

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/x448/float16"
)

const day = 24 * time.Hour

// spelling is how a column's values are understood, and written as the CSV of pandas has them.
type spelling struct {
	kind                 parquet.Kind
	unsigned, half, uuid bool
	scale                int // the digits after a decimal's point, or -1

	tick   time.Duration  // of a date, a time or a timestamp; otherwise 0
	clock  bool           // a time with no date
	zone   *time.Location // nil for a timestamp with none
	layout string
	// pandasType is that of a duration or a period, such as timedelta64[s] or period[M].
	pandasType string
}

// spellingOf goes by the logical types, which print as in the format's specification: INT(32,false), DECIMAL(9,2),
// TIMESTAMP(isAdjustedToUTC=true,unit=MILLIS).
func spellingOf(t parquet.Type) spelling {
	name := t.String()
	s := spelling{
		kind: t.Kind(), scale: -1, half: name == "FLOAT16", uuid: name == "UUID", clock: strings.HasPrefix(name, "TIME("),
		unsigned: strings.HasPrefix(name, "INT(") && strings.HasSuffix(name, "false)"),
	}
	_, _ = fmt.Sscanf(name, "DECIMAL(%d,%d)", new(int), &s.scale) // any other leaves it at -1
	switch {
	case name == "DATE":
		s.tick, s.layout = day, time.DateOnly
	case s.kind == parquet.Int96, strings.HasSuffix(name, "unit=NANOS)"):
		s.tick = time.Nanosecond
	case strings.HasSuffix(name, "unit=MICROS)"):
		s.tick = time.Microsecond
	case strings.HasSuffix(name, "unit=MILLIS)"):
		s.tick = time.Millisecond
	}
	if strings.HasPrefix(name, "TIMESTAMP(isAdjustedToUTC=true") {
		s.zone = time.UTC
	}
	return s
}

func (s spelling) isText() bool {
	isBytes := s.kind == parquet.ByteArray || s.kind == parquet.FixedLenByteArray
	return s.tick > 0 || isBytes && s.scale < 0 && !s.half
}

// layoutFor shows as much as a column of times needs, whose finest step is given.
func (s spelling) layoutFor(step time.Duration) string {
	fraction := map[time.Duration]string{
		time.Millisecond: ".000", time.Microsecond: ".000000", time.Nanosecond: ".000000000",
	}[step]
	switch {
	case s.clock:
		return time.TimeOnly + fraction
	case s.zone != nil:
		return time.DateTime + fraction + "-07:00"
	case step == day:
		return time.DateOnly
	}
	return time.DateTime + fraction
}

func (s spelling) whole(v Value) int64 {
	if s.kind == parquet.Int32 {
		return int64(v.Int32())
	}
	return v.Int64()
}

func (s spelling) instant(v Value) time.Time {
	const daySeconds, julianEpoch = int64(day / time.Second), 2440588
	switch {
	case s.kind == parquet.Int96: // Spark's: nanoseconds, and then the Julian day
		words := v.Int96()
		return time.Unix((int64(words[2])-julianEpoch)*daySeconds, int64(words[1])<<32|int64(words[0]))
	case s.tick == day:
		return time.Unix(s.whole(v)*daySeconds, 0)
	}
	perSecond := int64(time.Second / s.tick)
	return time.Unix(s.whole(v)/perSecond, s.whole(v)%perSecond*int64(s.tick))
}

// integer returns a value of a column of plain integers.
func (s *spelling) integer(v Value) (n int64, ok bool) {
	if s.kind != parquet.Int32 && s.kind != parquet.Int64 || v.IsNull() || s.scale >= 0 || s.tick > 0 {
		return 0, false
	}
	n = s.whole(v)
	return n, n >= 0 || !s.unsigned
}

// Numbers converts the first values, up to one that is no plain number, and returns how many that were.
func (s *spelling) Numbers(dst []float64, values []Value) int {
	for i := range values {
		var ok bool
		if s.kind == parquet.Float { // most embeddings
			dst[i], ok = float64(values[i].Float()), !values[i].IsNull()
		} else {
			dst[i], ok = s.number(values[i])
		}
		if !ok || dst[i]-dst[i] != 0 {
			return i
		}
	}
	return len(values)
}

// number returns a value of a column of plain integers or floats.
func (s *spelling) number(v Value) (float64, bool) {
	switch {
	case v.IsNull():
		return 0, false
	case s.kind == parquet.Float:
		return float64(v.Float()), true
	case s.kind == parquet.Double:
		return v.Double(), true
	case s.half:
		return float64(float16.Frombits(binary.LittleEndian.Uint16(v.ByteArray())).Float32()), true
	}
	n, ok := s.integer(v)
	return float64(n), ok
}

// AppendText writes a value as a CSV file would have it. Null is empty.
func (s *spelling) AppendText(text []byte, v Value) []byte {
	if n, ok := s.integer(v); ok && s.pandasType != "" {
		return appendSpan(text, n, s.pandasType)
	} else if ok {
		return strconv.AppendInt(text, n, 10)
	}
	x, isNumber := s.number(v)
	switch {
	case v.IsNull():
		return text
	case isNumber && x == math.Trunc(x) && math.Abs(x) < 1e18: // ids that pandas has made floats of
		return strconv.AppendInt(text, int64(x), 10)
	case isNumber:
		return strconv.AppendFloat(text, x, 'g', -1, 64)
	case s.scale >= 0:
		unit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(min(s.scale, 400))), nil)
		return append(text, new(big.Rat).SetFrac(unscaled(v), unit).FloatString(min(s.scale, 400))...)
	case s.tick > 0:
		return s.instant(v).In(cmp.Or(s.zone, time.UTC)).AppendFormat(text, s.layout)
	case s.kind == parquet.Int32:
		return strconv.AppendUint(text, uint64(v.Uint32()), 10)
	case s.kind == parquet.Int64:
		return strconv.AppendUint(text, v.Uint64(), 10)
	case s.kind == parquet.Boolean:
		return strconv.AppendBool(text, v.Boolean())
	case s.uuid && len(v.ByteArray()) == 16:
		id := v.ByteArray()
		return fmt.Appendf(text, "%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	case s.kind == parquet.ByteArray && utf8.Valid(v.ByteArray()):
		return append(text, v.ByteArray()...)
	}
	return hex.AppendEncode(append(text, "0x"...), v.Bytes())
}

// appendSpan writes a duration, or a period that is counted from 1970.
func appendSpan(text []byte, n int64, pandasType string) []byte {
	_, unit, _ := strings.Cut(strings.TrimSuffix(pandasType, "]"), "[")
	if strings.HasPrefix(pandasType, "timedelta") {
		tick, _ := time.ParseDuration("1" + unit) // pandas has s, ms, us and ns
		span := time.Duration(n) * tick
		clock := time.Unix(0, int64(span)).UTC()
		return clock.AppendFormat(fmt.Appendf(text, "%.0f days ", math.Floor(span.Hours()/24)), "15:04:05.999999999")
	}
	start := time.Unix(0, 0).UTC()
	switch unit, _, _ = strings.Cut(unit, "-"); unit {
	case "D":
		return start.AddDate(0, 0, int(n)).AppendFormat(text, time.DateOnly)
	case "M":
		return start.AddDate(0, int(n), 0).AppendFormat(text, "2006-01")
	case "Q":
		first := start.AddDate(0, 3*int(n), 0)
		return fmt.Appendf(text, "%dQ%d", first.Year(), (int(first.Month())+2)/3)
	case "Y", "A":
		return strconv.AppendInt(text, 1970+n, 10)
	}
	return fmt.Appendf(text, "%s%d", unit, n)
}

// unscaled reads a decimal's digits: an integer, or bytes in big-endian two's complement.
func unscaled(v Value) *big.Int {
	switch v.Kind() {
	case parquet.Int32:
		return big.NewInt(int64(v.Int32()))
	case parquet.Int64:
		return big.NewInt(v.Int64())
	}
	digits := v.ByteArray()
	n := new(big.Int).SetBytes(digits)
	if len(digits) > 0 && digits[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(digits))))
	}
	return n
}
