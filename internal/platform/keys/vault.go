package keys

import (
	"bytes"
	"cmp"
	"context"
	"crypto"
	"crypto/ed25519"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
	"weak"

	vault "github.com/hashicorp/vault/api"
	"github.com/hashicorp/vault/api/cliconfig"
	"github.com/sigstore/sigstore/pkg/signature/kms/hashivault"
	"github.com/sigstore/sigstore/pkg/signature/options"
)

// sigstore signs. It shows only a key's newest version, and reads its token once, so the versions
// and the token are dealt with here, from the same settings.

func isVault(reference string) bool {
	return strings.HasPrefix(reference, hashivault.ReferenceScheme) || strings.HasPrefix(reference, hashivault.AlternativeScheme)
}

// vaultKey is a key in the transit engine, in all its versions.
type vaultKey struct {
	reference string // without a version
	login     atomic.Pointer[login]
}

// login is Vault as one token sees it.
type login struct {
	client *vault.Client
	signer *hashivault.SignerVerifier
}

func loadVault(ctx context.Context, reference string) ([]version, error) {
	reference, wanted, isPinned := strings.Cut(reference, "?version=")
	if hashivault.ValidReference(reference) != nil {
		return nil, errors.New("write hashivault://KEY, or hashivault://KEY?version=N")
	}
	key := &vaultKey{reference: reference}
	current, err := key.logIn()
	if err != nil {
		return nil, err
	}
	_, name, _ := strings.Cut(reference, "://")
	publics, err := current.publicKeys(ctx, name)
	if err != nil {
		return nil, err
	}
	numbers := slices.Sorted(maps.Keys(publics))
	var versions []version
	for _, number := range slices.Backward(numbers) {
		if !isPinned || wanted == strconv.Itoa(number) {
			versions = append(versions, version{publics[number], key.signWith(number)})
		}
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("it has no version %.20q, but %d to %d", wanted, numbers[0], numbers[len(numbers)-1])
	}
	return versions, nil
}

// publicKeys returns at least one key, by version.
func (l *login) publicKeys(ctx context.Context, name string) (map[int]ed25519.PublicKey, error) {
	path := cmp.Or(os.Getenv("TRANSIT_SECRET_ENGINE_PATH"), "transit") + "/keys/" + name
	answer, err := l.client.Logical().ReadWithContext(ctx, path)
	if err != nil {
		return nil, err
	}
	if answer == nil {
		return nil, fmt.Errorf("there is nothing at %s in Vault: check the key's name and $VAULT_ADDR", path)
	}
	var listed map[int]struct {
		Type   string `json:"name"`
		Public []byte `json:"public_key"`
	}
	text, _ := json.Marshal(answer.Data["keys"]) // it came as JSON
	if json.Unmarshal(text, &listed) != nil || len(listed) == 0 {
		return nil, errNotEd25519
	}
	publics := map[int]ed25519.PublicKey{}
	for number, key := range listed {
		if key.Type != "ed25519" {
			return nil, errNotEd25519
		}
		publics[number] = key.Public
	}
	return publics, nil
}

// signWith signs with one version, however often the key is rotated.
func (k *vaultKey) signWith(number int) signFunc {
	pin := options.WithKeyVersion(strconv.Itoa(number))
	return func(_ context.Context, text []byte) ([]byte, error) {
		used := k.login.Load()
		signed, err := used.signer.SignMessage(bytes.NewReader(text), pin)
		if err == nil {
			return signed, nil
		}
		// The token may have been replaced.
		if current, loginErr := k.logIn(); loginErr == nil && current != used {
			return current.signer.SignMessage(bytes.NewReader(text), pin)
		}
		return nil, err
	}
}

// logIn reads the token, and starts to use it if it is new.
func (k *vaultKey) logIn() (*login, error) {
	address := cmp.Or(os.Getenv("VAULT_ADDR"), os.Getenv("BAO_ADDR"))
	if address == "" {
		return nil, errors.New("set VAULT_ADDR to Vault's address")
	}
	token, err := readToken()
	if err != nil {
		return nil, err
	}
	if current := k.login.Load(); current != nil && current.client.Token() == token {
		return current, nil
	}
	client, err := vault.NewClient(&vault.Config{Address: address})
	if err != nil {
		return nil, err
	}
	client.SetToken(token)
	auth := options.WithRPCAuthOpts(options.RPCAuth{Address: address, Token: token})
	signer, err := hashivault.LoadSignerVerifier(k.reference, crypto.Hash(0), auth)
	if err != nil {
		return nil, err
	}
	fresh := &login{client, signer}
	k.login.Store(fresh)
	go keepRenewing(weak.Make(fresh))
	return fresh, nil
}

func readToken() (string, error) {
	if token := cmp.Or(os.Getenv("VAULT_TOKEN"), os.Getenv("BAO_TOKEN")); token != "" {
		return token, nil
	}
	var token string
	helper, err := cliconfig.DefaultTokenHelper()
	if err == nil {
		token, err = helper.Get()
	}
	token = strings.TrimSpace(token)
	if token == "" {
		return "", errors.Join(errors.New("there is no token for Vault: set VAULT_TOKEN, or put one in ~/.vault-token"), err)
	}
	return token, err
}

// firstRetry is the pause after a failed renewal, while the token's lease is not yet known.
const firstRetry = 5 * time.Second

// keepRenewing keeps a token alive while nothing is signed, too. A signer is never closed, so this
// holds the login weakly, and ends when that is gone, or when Vault will not renew the token.
func keepRenewing(held weak.Pointer[login]) {
	for pause := firstRetry; ; time.Sleep(pause) {
		current := held.Value()
		if current == nil {
			return
		}
		lease, err := ask(context.Background(), current.renew)
		switch {
		case err != nil: // Vault is away, and may be back in time
		case lease <= 0:
			return
		default:
			pause = min(lease/4, time.Hour)
		}
	}
}

// renew returns how long the token now lasts, or 0 if it cannot be renewed.
func (l *login) renew(ctx context.Context) (time.Duration, error) {
	answer, err := l.client.Auth().Token().RenewSelfWithContext(ctx, 0)
	refusal, isRefused := errors.AsType[*vault.ResponseError](err)
	if isRefused && (refusal.StatusCode == http.StatusBadRequest || refusal.StatusCode == http.StatusForbidden) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	if answer == nil || answer.Auth == nil {
		return 0, errors.New("the answer holds no lease")
	}
	return time.Duration(answer.Auth.LeaseDuration) * time.Second, nil
}
