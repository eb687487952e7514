package main

import (
	"cmp"
	"crypto/rand"
	"embed"
	"encoding/hex"
	"errors"
	"html/template"
	"log/slog"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
	"github.com/seedlog/seedlog/api/fairness"
)

//go:embed pages.html style.css
var files embed.FS

var pages = template.Must(template.ParseFS(files, "pages.html"))

// word is the form of client seeds here, and of tags in a cookie. It cannot start a formula in a spreadsheet.
var word = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// refusal is an error for the player to read.
type refusal string

func (r refusal) Error() string { return string(r) }

const (
	notAWord  = refusal("Use 1 to 64 letters, digits, dots, dashes and underscores, and start with a letter or digit.")
	notATag   = refusal("A tag is 32 characters, from 0 to 9 and a to f, as logcli tag prints it.")
	notJoined = refusal("Join the casino first.")
)

// contentPolicy allows no inline script or style, and no text to be parsed as HTML.
const contentPolicy = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"

type site struct {
	operator, logPage string
	pairs             *pairs
	table             *table
	crash             *crash // nil without a beacon
}

func newSite(f folder, operator *client.Operator, logPage string) (*site, error) {
	pairs, pairsErr := newPairs(f, operator)
	table, tableErr := newTable(f, operator)
	return &site{operator.Name(), strings.TrimRight(logPage, "/"), pairs, table, nil}, errors.Join(pairsErr, tableErr)
}

func (s *site) routes() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /style.css", http.FileServerFS(files))
	mux.Handle("GET /seedlog-fairness.js", http.FileServerFS(fairness.Files))
	mux.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("POST /join", s.join)
	mux.Handle("GET /{$}", s.page("play"))
	mux.Handle("GET /fairness", s.page("fairness"))
	mux.Handle("GET /fairness/state", s.forComponent(s.fairnessState))
	mux.HandleFunc("POST /fairness/tag", s.useTag)
	mux.Handle("POST /fairness/rotate", s.forComponent(s.rotate))
	mux.Handle("GET /history.csv", s.forPlayer(func(w http.ResponseWriter, _ *http.Request, p *player) error {
		w.Header().Set("Content-Type", "text/csv")
		return p.writeHistory(w)
	}))
	mux.Handle("GET /crash.csv", s.forPlayer(func(w http.ResponseWriter, _ *http.Request, p *player) error {
		w.Header().Set("Content-Type", "text/csv")
		return p.writeCrashes(w)
	}))
	mux.Handle("POST /client-seed", s.action("/fairness", s.useClientSeed))
	mux.Handle("POST /bet", s.action("/", s.bet))
	mux.Handle("POST /table/open", s.action("/", func(r *http.Request, _ *player) error { return s.table.open(r.Context()) }))
	mux.Handle("POST /table/throw", s.action("/", s.throw))
	if s.crash != nil {
		mux.Handle("POST /crash/bet", s.action("/", s.betOnCrash))
	}
	guarded := http.NewCrossOriginProtection().Handler(http.MaxBytesHandler(mux, 4<<10))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", contentPolicy)
		guarded.ServeHTTP(w, r)
	})
}

func (s *site) cookieName() string { return "tag-" + s.operator }

// signIn lets the tag serve as the account, as there is nothing here to steal.
func (s *site) signIn(w http.ResponseWriter, tag string) {
	http.SetCookie(w, &http.Cookie{Name: s.cookieName(), Value: tag, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

func (s *site) tagOf(r *http.Request) (tag string, isPlayer bool) {
	cookie, err := r.Cookie(s.cookieName())
	if err != nil {
		return "", false
	}
	return cookie.Value, word.MatchString(cookie.Value)
}

func (s *site) join(w http.ResponseWriter, r *http.Request) {
	random := make([]byte, 16)
	rand.Read(random)
	tag := cmp.Or(strings.TrimSpace(r.FormValue("tag")), hex.EncodeToString(random))
	if client.CheckTag(tag) != nil {
		s.fail(w, notATag)
		return
	}
	s.signIn(w, tag)
	http.Redirect(w, r, "/fairness", http.StatusSeeOther)
}

type playerHandler func(http.ResponseWriter, *http.Request, *player) error

func (s *site) withPlayer(w http.ResponseWriter, r *http.Request, handle playerHandler) error {
	w.Header().Set("Cache-Control", "no-store")
	tag, isPlayer := s.tagOf(r)
	if !isPlayer {
		return notJoined
	}
	return s.pairs.with(tag, func(p *player) error {
		if err := p.settleCrashes(s.pairs.folder); err != nil {
			return err
		}
		return handle(w, r, p)
	})
}

func (s *site) forPlayer(handle playerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		err := s.withPlayer(w, r, handle)
		if errors.Is(err, notJoined) {
			err = pages.ExecuteTemplate(w, "join", view{Operator: s.operator})
		}
		if err != nil {
			s.fail(w, err)
		}
	}
}

// explain gives the status of a failed request, and what the player may read of it.
func explain(err error) (int, refusal) {
	if reason, isRefusal := errors.AsType[refusal](err); isRefusal {
		return http.StatusBadRequest, reason
	}
	slog.Error("a request failed", "error", err)
	return http.StatusInternalServerError, "The casino has a fault, which its own log names."
}

func (s *site) fail(w http.ResponseWriter, err error) {
	status, reason := explain(err)
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pages.ExecuteTemplate(w, "refusal", view{Operator: s.operator, Refusal: reason}) // the player has gone
}

func (s *site) action(then string, act func(*http.Request, *player) error) http.HandlerFunc {
	return s.forPlayer(func(w http.ResponseWriter, r *http.Request, p *player) error {
		err := act(r, p)
		if err == nil {
			http.Redirect(w, r, then, http.StatusSeeOther)
		}
		return err
	})
}

func (s *site) useClientSeed(r *http.Request, p *player) error {
	clientSeed := cmp.Or(r.FormValue("client_seed"), rand.Text())
	if !word.MatchString(clientSeed) {
		return notAWord
	}
	return s.pairs.useClientSeed(r.Context(), p, clientSeed, r.FormValue("keep") != "")
}

func (s *site) bet(r *http.Request, p *player) error {
	under, err := strconv.Atoi(r.FormValue("under"))
	if err != nil || under < 2 || under > 98 {
		return refusal("Choose a whole number from 2 to 98 to roll under.")
	}
	stake, err := strconv.Atoi(cmp.Or(r.FormValue("stake"), "1"))
	if err != nil || stake < 1 || stake > 100 {
		return refusal("Stake a whole number from 1 to 100.")
	}
	return s.pairs.bet(p, hundredths(100*stake), hundredths(100*under))
}

func (s *site) throw(r *http.Request, p *player) error {
	b, err := s.table.throw(r.Context(), r.FormValue("hash"))
	if b.Result != "" {
		p.Bets = append(p.Bets, b)
		err = errors.Join(err, s.pairs.save(p))
	}
	return err
}

func (s *site) betOnCrash(r *http.Request, p *player) error {
	cashOut, err := strconv.Atoi(r.FormValue("cash_out"))
	if err != nil || cashOut < 2 || cashOut > 100 {
		return refusal("Choose a whole multiplier from 2 to 100 to cash out at.")
	}
	hash, err := s.crash.admit(r.FormValue("hash"))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(p.Crashes, func(b crashBet) bool { return b.Hash == hash }) {
		return refusal("You have a bet on this game already.")
	}
	p.Crashes = append(p.Crashes, crashBet{Time: time.Now(), Hash: hash, CashOut: hundredths(100 * cashOut)})
	return s.pairs.save(p)
}

// crashView is what a player sees of the crash game that takes bets.
type crashView struct {
	Hash  api.Hash  `json:"hash"`
	Seq   uint64    `json:"seq"`
	Round uint64    `json:"round"`
	Due   time.Time `json:"due"`
}

// view is all that a page may show: no live seed, and no hash that lacks its receipt.
type view struct {
	Operator   string     `json:"operator"`
	Tag        string     `json:"tag"`
	Active     *api.Hash  `json:"active"`
	Next       *api.Hash  `json:"next"`
	ClientSeed string     `json:"client_seed"`
	Nonce      uint64     `json:"nonce"`
	Table      *api.Hash  `json:"table"`
	Crash      *crashView `json:"crash"`

	LogPage string     `json:"-"`
	Refusal refusal    `json:"-"`
	Balance hundredths `json:"-"`
	Bets    []bet      `json:"-"` // the latest first
	Crashes []crashBet `json:"-"`
	Beacon  string     `json:"-"` // of the crash game, if there is one
}

// newest returns as many as a page lists, and never nil.
func newest[T any](all []T) []T { return append([]T{}, all[max(0, len(all)-12):]...) }

func latest[T any](all []T) []T {
	some := newest(all)
	slices.Reverse(some)
	return some
}

// page answers with JSON to a program that asks for it.
func (s *site) page(name string) http.HandlerFunc {
	shown := func(s *seed) *api.Hash {
		if !s.Logged {
			return nil
		}
		return &s.Hash
	}
	return s.forPlayer(func(w http.ResponseWriter, r *http.Request, p *player) error {
		if name == "fairness" {
			if err := s.pairs.settle(r.Context(), p); err != nil {
				return err
			}
		}
		v := view{
			Operator: s.operator, Tag: p.Tag, Active: shown(p.active()), Next: shown(p.next()), ClientSeed: p.active().ClientSeed,
			Nonce: p.active().Nonce, Table: s.table.openHash(), LogPage: s.logPage,
			Balance: p.Balance(), Bets: latest(p.Bets), Crashes: latest(p.Crashes),
		}
		if s.crash != nil {
			v.Beacon = s.crash.beacon.String()
			if game := s.crash.open(); game != nil {
				v.Crash = &crashView{game.Hash, game.Seq, game.Round, game.Due}
			}
		}
		if r.Header.Get("Accept") == "application/json" {
			return writeJSON(w, http.StatusOK, v)
		}
		return pages.ExecuteTemplate(w, name, v)
	})
}
