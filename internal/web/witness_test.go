package web_test

import (
	"crypto/rand"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/labstack/echo/v4"
	cosign "github.com/transparency-dev/formats/note"
	"golang.org/x/mod/sumdb/note"

	"github.com/seedlog/seedlog/internal/log"
	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/server/datadir"
	"github.com/seedlog/seedlog/internal/verify"
	"github.com/seedlog/seedlog/internal/verify/trust"
	"github.com/seedlog/seedlog/internal/web"
)

func newWitness(t *testing.T, name string) (signer note.Signer, policyLine string) {
	private, public, err := note.GenerateKey(rand.Reader, name)
	logtest.Must(t, err)
	signer, err = cosign.NewSignerForCosignatureV1(private)
	logtest.Must(t, err)
	public, err = cosign.VKeyToCosignatureV1(public)
	logtest.Must(t, err)
	return signer, fmt.Sprintf("witness %s %s\n", name, public)
}

func TestPagesShowWhatWitnessesHaveCosigned(t *testing.T) {
	l := logtest.Start(t)
	casino := l.Admit("casino.example")
	early, err := l.Remote.Checkpoint(t.Context())
	logtest.Must(t, err)
	casino.Publish("classic")
	l.Stop()

	awake, awakeLine := newWitness(t, "awake.example")
	_, asleepLine := newWitness(t, "asleep.example")
	policy, err := trust.ParsePolicy(fmt.Appendf(nil, "log %s\n%s%squorum awake.example\n", l.Policy.Logs[0].Key, awakeLine, asleepLine))
	logtest.Must(t, err)
	signed, err := note.Sign(&note.Note{Text: early.Text()}, awake)
	logtest.Must(t, err)
	cosigned, err := policy.OpenCheckpoint(append(early.Raw, signed[len(early.Text())+1:]...))
	logtest.Must(t, err)

	folder, err := datadir.Open(t.Context(), l.Folder)
	logtest.Must(t, err)
	defer folder.Close()
	opened, err := log.Open(t.Context(), folder.Config)
	logtest.Must(t, err)
	defer opened.Close()
	routes := echo.New()
	web.Register(routes, web.Config{Log: opened, Policy: policy})
	server := httptest.NewServer(routes)
	defer server.Close()

	const awaited = `.example</dt><dd><span class="badge open">no recent cosignature`
	get(t, server.URL, nil).has(200, "awake"+awaited)
	logtest.Must(t, opened.SetCosigned(t.Context(), cosigned))
	get(t, server.URL, nil).has(200, "awake.example</dt><dd>size 1, ", "asleep"+awaited)
	for index, want := range []verify.Status{verify.StatusOK, verify.StatusUnchecked} {
		report, err := new(verify.Judge).CheckFile(policy, []byte(get(t, fmt.Sprint(server.URL, "/receipt/", index), nil).has(200).body), nil)
		if err != nil || report.Grade.Status() != want {
			t.Errorf("the receipt of entry %d gives %+v, %v", index, report, err)
		}
	}
}
