package keys

import (
	"bytes"
	"context"
	"crypto"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sigstore/sigstore/pkg/signature/kms"
	"github.com/sigstore/sigstore/pkg/signature/options"
)

const serviceTimeout = 30 * time.Second

// ask bounds a call to a key service, and turns a panic over a strange answer into an error. The
// context ends a plugin, but sigstore's client for Vault ignores it, so that call is left behind.
func ask[T any](ctx context.Context, call func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, serviceTimeout)
	defer cancel()
	var answer, none T
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("the key service's answer cannot be read, so check its address and any proxy before it (%v)", cause)
			}
			done <- err
		}()
		answer, err = call(ctx)
	}()
	select {
	case err := <-done:
		return answer, err
	case <-ctx.Done():
		return none, fmt.Errorf("the key service does not answer: %w", ctx.Err())
	}
}

func loadPlugin(ctx context.Context, reference string) ([]version, error) {
	plugin, err := kms.Get(context.WithoutCancel(ctx), reference, crypto.Hash(0)) // it would keep a deadline for every later call
	if _, unknown := errors.AsType[*kms.ProviderNotFoundError](err); unknown {
		scheme, _, _ := strings.Cut(reference, "://")
		return nil, fmt.Errorf("it needs the plugin sigstore-kms-%s, which is not on PATH", scheme)
	}
	if err != nil {
		return nil, err
	}
	public, err := plugin.PublicKey(options.WithContext(ctx))
	sign := func(ctx context.Context, text []byte) ([]byte, error) {
		return plugin.SignMessage(bytes.NewReader(text), options.WithContext(ctx))
	}
	return []version{{public, sign}}, err
}
