package main

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

// The three routes behind <seedlog-fairness>, as docs/fairness-page.md describes them.

type fairnessState struct {
	Operator string      `json:"operator"`
	Tag      string      `json:"tag"`
	Seeds    []shownSeed `json:"seeds"`
	Bets     []shownBet  `json:"bets"`
}

type shownSeed struct {
	Hash       api.Hash     `json:"hash"`
	State      client.Phase `json:"state"`
	ServerSeed string       `json:"server_seed,omitzero"`
	ClientSeed string       `json:"client_seed,omitzero"`
	Bets       *uint64      `json:"bets,omitzero"`
}

type shownBet struct {
	Hash       api.Hash  `json:"hash,omitzero"`
	Tag        string    `json:"tag"`
	Game       string    `json:"game"`
	ClientSeed string    `json:"client_seed,omitzero"`
	Salt       string    `json:"salt,omitzero"`
	Nonce      uint64    `json:"nonce"`
	Result     string    `json:"result"`
	PlayedAt   time.Time `json:"played_at"`
}

// shownSeeds has no live seed, and no hash that lacks its receipt.
func (p *player) shownSeeds() (seeds []shownSeed) {
	for seq, s := range p.Seeds {
		switch {
		case !s.Logged:
		case uint64(seq) < p.Active:
			seeds = append(seeds, shownSeed{s.Hash, client.Revealed, s.Secret, s.ClientSeed, &s.Nonce})
		case s.ClientSeed != "":
			seeds = append(seeds, shownSeed{s.Hash, client.Active, "", s.ClientSeed, &s.Nonce})
		default:
			seeds = append(seeds, shownSeed{Hash: s.Hash, State: client.Next})
		}
	}
	return seeds
}

func (p *player) shownBets() (bets []shownBet) {
	for _, b := range p.Bets {
		tag := p.Tag
		if b.Under == 0 {
			tag = tableTag
		}
		bets = append(bets, shownBet{Hash: b.Hash, Tag: tag, Game: "dice", ClientSeed: b.ClientSeed, Nonce: b.Nonce, Result: b.Result, PlayedAt: b.Time})
	}
	for _, b := range p.Crashes {
		if b.Game != nil {
			bets = append(bets, shownBet{Hash: b.Hash, Tag: crashTag, Game: "crash", Salt: b.Game.Salt, Result: b.Game.Point.String(), PlayedAt: b.Time})
		}
	}
	return bets
}

func (s *site) fairnessState(w http.ResponseWriter, r *http.Request, p *player) error {
	if err := s.pairs.settle(r.Context(), p); err != nil {
		return err
	}
	former := new(player)
	if p.FormerTag != "" {
		if err := s.pairs.folder.load(playerFile(p.FormerTag), former); err != nil {
			return err
		}
	}
	seeds := slices.DeleteFunc(former.shownSeeds(), func(s shownSeed) bool { return s.State != client.Revealed })
	seeds = append(seeds, p.shownSeeds()...)
	bets := append(former.shownBets(), p.shownBets()...)
	slices.SortStableFunc(bets, func(a, b shownBet) int { return a.PlayedAt.Compare(b.PlayedAt) })
	return writeJSON(w, http.StatusOK, fairnessState{s.operator, p.Tag, newest(seeds), newest(bets)})
}

// useTag reveals the seeds under the old tag. The tag is the account here, so it then signs the player in under the new one.
func (s *site) useTag(w http.ResponseWriter, r *http.Request) {
	var body struct{ Tag string }
	former, isPlayer := s.tagOf(r)
	var err error
	switch {
	case !isPlayer:
		err = notJoined
	case json.NewDecoder(r.Body).Decode(&body) != nil || client.CheckTag(body.Tag) != nil:
		err = notATag
	case body.Tag != former:
		err = s.pairs.move(r.Context(), former, body.Tag)
	}
	if err != nil {
		failAsJSON(w, err)
		return
	}
	s.signIn(w, body.Tag)
}

// rotate takes a client seed only for the hash that the player saw, as they may have pinned it.
func (s *site) rotate(_ http.ResponseWriter, r *http.Request, p *player) error {
	var body struct {
		Hash       string `json:"hash"`
		ClientSeed string `json:"client_seed"`
	}
	if json.NewDecoder(r.Body).Decode(&body) != nil || !word.MatchString(body.ClientSeed) {
		return notAWord
	}
	if body.Hash != p.upcoming().Hash.String() {
		return refusal("That is no longer your next hash. Pin the one that is shown now.")
	}
	return s.pairs.useClientSeed(r.Context(), p, body.ClientSeed, false)
}

// forComponent is forPlayer for a caller that reads JSON.
func (s *site) forComponent(handle playerHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := s.withPlayer(w, r, handle); err != nil {
			failAsJSON(w, err)
		}
	}
}

func failAsJSON(w http.ResponseWriter, err error) {
	status, reason := explain(err)
	_ = writeJSON(w, status, map[string]refusal{"message": reason}) // the player has gone
}

func writeJSON(w http.ResponseWriter, status int, value any) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	return json.NewEncoder(w).Encode(value)
}
