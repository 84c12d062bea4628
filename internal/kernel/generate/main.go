// Command generate writes the assembly of package kernel: for AVX2 and AVX-512 one family a run, and for NEON all at once.
// It is a module of its own so that lowrank does not depend on avo.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// precision holds the instructions that differ between float32 and float64.
type precision struct {
	bits      string
	size      int // bytes an element
	broadcast func(from, to Op)
	add       func(...Op)
	fma       func(...Op) // (a, b, c): c += a b
	maskMove  func(from, mask, to Op)
}

var (
	single = precision{"32", 4, func(a, b Op) { VBROADCASTSS(a, b) }, VADDPS, VFMADD231PS, VMASKMOVPS}
	double = precision{"64", 8, func(a, b Op) { VBROADCASTSD(a, b) }, VADDPD, VFMADD231PD, VMASKMOVPD}
)

const (
	vectorBytes = 32
	lineBytes   = 64
)

func main() {
	family := flag.String("family", "", "gemm, sparse, vector, embedding or neon")
	flag.Parse()
	ConstraintExpr("amd64,!purego")
	switch *family {
	case "gemm":
		for _, p := range []precision{single, double} {
			tile(p)
			wideTile(p, 2)
			wideTile(p, 4)
		}
	case "sparse":
		sparse(single)
		sparse(double)
	case "vector":
		for _, p := range []precision{single, double} {
			dot(p)
			axpy(p)
		}
		rotate()
		adam()
		scaledDifference()
		clippedSlope()
		logistic()
		exponential()
		wherePositive()
		maxima()
		product()
		transpose()
	case "embedding":
		scores()
		exchange()
		adagradPair()
		prefetch()
	case "neon":
		if err := writeNEON("../neon_arm64.s", "../neon_stub_arm64.go"); err != nil {
			log.Fatal(err)
		}
		return
	default:
		log.Fatalf("unknown family %q", *family)
	}
	Generate()
}

func function(p precision, routine string) {
	TEXT(routine+p.bits, NOSPLIT, p.signature(routine))
	Pragma("noescape")
}

func finish() {
	VZEROUPPER()
	RET()
}

func argument(name string) reg.Register { return Load(Param(name), GP64()) }

// onStack addresses an argument in place, for when registers are short.
func onStack(name string) Mem {
	basic, err := Param(name).Resolve()
	if err != nil {
		log.Fatal(err)
	}
	return basic.Addr
}

func splat(p precision, from Op) reg.VecVirtual {
	v := YMM()
	p.broadcast(from, v)
	return v
}

func load(from Op) reg.VecVirtual {
	v := YMM()
	VMOVUPS(from, v)
	return v
}

func zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = YMM()
		VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

// loop runs body for i = 0, step, ... below limit, which must be positive.
func loop(label string, limit Op, step int, body func(i reg.Register)) {
	i := GP64()
	XORQ(i, i)
	Label(label)
	body(i)
	ADDQ(U32(step), i)
	CMPQ(i, limit)
	JL(LabelRef(label))
}

func element(base, i reg.Register, p precision) Mem {
	return Mem{Base: base, Index: i, Scale: uint8(p.size)}
}

// sumLanes adds up the lanes of v into its first.
func sumLanes(p precision, v reg.VecVirtual) reg.Register {
	high, low := XMM(), v.AsX()
	VEXTRACTF128(U8(1), v, high)
	p.add(high, low, low)
	VUNPCKHPD(low, low, high)
	p.add(high, low, low)
	if p.size == 4 {
		VMOVSHDUP(low, high)
		VADDSS(high, low, low)
	}
	return low
}
