package monitor

import (
	"context"
	"encoding/json"
	"os"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/verify/evidence"
)

// addCosignatures moves the evidence of open findings under a checkpoint with the policy's quorum, once one covers it.
func (m *Monitor) addCosignatures(ctx context.Context) error {
	for _, finding := range m.open {
		if finding.Unwitnessed == 0 || finding.Unwitnessed > m.view.cosigned.Size {
			continue
		}
		if err := m.cosign(ctx, finding); err != nil {
			return err
		}
	}
	return nil
}

func (m *Monitor) cosign(ctx context.Context, finding *Finding) error {
	if file, bundle := readEvidence(finding.Evidence); bundle != nil {
		source := m.Store.fullTiles(ctx)
		for i := range bundle.Entries {
			path, err := m.tree.ProveInclusion(bundle.Entries[i].Index, m.view.cosigned.Size, source)
			if err != nil {
				return err
			}
			bundle.Entries[i].Path = path
		}
		bundle.Checkpoint, bundle.Stamp = m.view.cosigned.Raw, nil // a stamp is on one checkpoint
		file.Bundle = bundle.Marshal()
		if shown, err := m.examine(file); err == nil {
			return m.renew(finding, shown, file)
		}
	}
	finding.Unwitnessed = 0 // the file is gone or damaged, or holds only as it is
	m.keep(*finding)
	return nil
}

// readEvidence returns a nil bundle for a file that cannot be read.
func readEvidence(path string) (*evidence.File, *api.Bundle) {
	file := new(evidence.File)
	text, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(text, file) != nil {
		return nil, nil
	}
	bundle, err := api.ParseBundle(file.Bundle)
	if err != nil {
		return nil, nil
	}
	return file, bundle
}
