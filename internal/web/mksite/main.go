// Command mksite writes the verifier as a static site that trusts one policy file, or as one file that knows no log.
package main

import (
	"errors"
	"log"
	"os"

	"github.com/seedlog/seedlog/internal/web"
)

func main() {
	log.SetFlags(0)
	if err := write(os.Args[1:]); err != nil {
		log.Fatal("mksite: ", err)
	}
}

func write(args []string) error {
	switch {
	case len(args) == 3 && args[0] == "site":
		policy, err := os.ReadFile(args[1])
		if err != nil {
			return err
		}
		return web.WriteSite(args[2], policy)
	case len(args) == 2 && args[0] == "file":
		page, err := web.OneFile()
		if err != nil {
			return err
		}
		return os.WriteFile(args[1], page, 0o644)
	}
	return errors.New("usage: mksite site POLICY FOLDER, or mksite file PAGE")
}
