// Package kernel holds the matrix and vector products that take the time. Each has assembly for
// AVX2 and for NEON, and a plain Go twin for other CPUs and for the purego build tag; Gemm also has
// AVX-512. An instructionSet says which run. Results are the same bytes at any thread count.
package kernel

//go:generate go run -C generate . -family gemm -pkg kernel -out ../gemm_amd64.s -stubs ../gemm_stub_amd64.go
//go:generate go run -C generate . -family sparse -pkg kernel -out ../sparse_amd64.s -stubs ../sparse_stub_amd64.go
//go:generate go run -C generate . -family vector -pkg kernel -out ../vector_amd64.s -stubs ../vector_stub_amd64.go
//go:generate go run -C generate . -family embedding -pkg kernel -out ../embedding_amd64.s -stubs ../embedding_stub_amd64.go
//go:generate go run -C generate . -family neon
