// Command mksite writes the verifier as a static site that trusts one policy file.
package main

import (
	"log"
	"os"

	"github.com/seedlog/seedlog/internal/web"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: mksite POLICY FOLDER")
	}
	policy, err := os.ReadFile(os.Args[1])
	if err == nil {
		err = web.WriteSite(os.Args[2], policy)
	}
	if err != nil {
		log.Fatal("mksite: ", err)
	}
}
