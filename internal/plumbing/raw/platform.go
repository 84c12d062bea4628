//go:build !(amd64 || arm64 || loong64 || ppc64le || riscv64 || mips64le || wasm)

package raw

// Saved files are little-endian, and offsets need 64 bits, so no other target builds.
var _ = lowrankNeedsA64BitLittleEndianMachine
