package cli

import (
	"github.com/spf13/cobra"

	"github.com/seedlog/seedlog/internal/platform/textfile"
)

// ReadText is textfile.Read that takes "-" for standard input.
func ReadText(cmd *cobra.Command, path string, limit int64) ([]byte, error) {
	if path == "-" {
		return textfile.ReadStream(cmd.InOrStdin(), "standard input", limit)
	}
	return textfile.Read(path, limit)
}
