// Package compiler says how the browser's verifier is compiled.
package compiler

// Inlining adds a twelfth to the download, so it is on only where hashing and signatures need it.
var inlined = []string{
	"crypto/internal/fips140/sha256", "crypto/internal/fips140/sha512", "crypto/internal/fips140/edwards25519/...",
	"crypto/internal/fips140deps/...", "internal/byteorder", "math/bits", "github.com/consensys/gnark-crypto/...",
}

// Flags returns the go command's flags for the compiler.
func Flags() []string {
	flags := []string{"-gcflags=all=-l"}
	for _, pattern := range inlined {
		flags = append(flags, "-gcflags="+pattern+"=")
	}
	return flags
}
