package api

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"errors"
	"fmt"
	"time"
)

// Stamp is a log's signed word that, at that time, a checkpoint was its newest. It dates what an
// idle log has not logged, without adding to the log.
//
//	stamp <Unix milliseconds> <signature>
type Stamp struct {
	Time      time.Time
	Signature []byte
}

// StampText returns what the log's key signs. Its first line holds a space, so no checkpoint can
// pass for it.
func StampText(at time.Time, checkpointText string) []byte {
	return fmt.Appendf(nil, "seedlog-stamp/v1 %d\n%s", at.UnixMilli(), checkpointText)
}

func (s *Stamp) append(text []byte) []byte {
	return fmt.Appendf(text, "stamp %d %s\n", s.Time.UnixMilli(), base64.StdEncoding.EncodeToString(s.Signature))
}

// stamp consumes the line of a Stamp, if that is next.
func (r *bundleReader) stamp() (*Stamp, error) {
	rest, found := bytes.CutPrefix(r.rest, []byte("stamp "))
	if !found {
		return nil, nil
	}
	line, rest, ended := bytes.Cut(rest, []byte("\n"))
	f := fields{rest: string(line), more: true}
	milliseconds := f.number("time")
	signature, isBase64 := decodeBase64(f.word("signature"))
	if !ended || f.end() != nil || !isBase64 || len(signature) != ed25519.SignatureSize {
		return nil, errors.New(`the bundle's "stamp" line is malformed`)
	}
	r.rest = rest
	return &Stamp{time.UnixMilli(int64(milliseconds)).UTC(), signature}, nil
}
