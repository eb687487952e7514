package player_test

import (
	"bytes"
	"testing"

	"github.com/seedlog/seedlog/internal/logtest"
	"github.com/seedlog/seedlog/internal/player"
	"github.com/seedlog/seedlog/internal/verify"
)

func TestAHashKeepsItsFirstPin(t *testing.T) {
	log, otherLog, d := logtest.Start(t), logtest.Start(t), newDevice(t)
	_, hash := logtest.NewSeed()
	const name, secondName, tag = "casino.example", "eu.casino.example", "tag"
	for _, casino := range []*logtest.Operator{log.Admit(name), log.Admit(secondName), otherLog.Admit(name)} {
		casino.Send(casino.Commit(hash, tag, 0, casino.Publish("classic")))
	}
	pin := func(judge *verify.Judge, in *logtest.Log, operator string) (player.Pinned, []byte) {
		judge.Log = in.Remote
		pinned, err := d.PinSeed(t.Context(), judge, verify.Claim{Hash: hash, Operator: operator, Tag: tag})
		logtest.Must(t, err)
		stored, err := d.Storage.Get(player.Pin, hash.String())
		logtest.Must(t, err)
		return pinned, stored
	}
	early := d.judge() // like a program that looked before the first pin was saved
	early.Pins = nil
	first, saved := pin(d.judge(), log, name)
	for situation, again := range map[string]struct {
		judge      *verify.Judge
		log        *logtest.Log
		operator   string
		clientSeed string
	}{
		"the same commitment": {d.judge(), log, name, first.ClientSeed},
		"another operator":    {d.judge(), log, secondName, ""},
		"another log":         {d.judge(), otherLog, name, ""},
		"two at once":         {early, log, secondName, first.ClientSeed},
	} {
		pinned, stored := pin(again.judge, again.log, again.operator)
		if pinned.ClientSeed != again.clientSeed || !bytes.Equal(stored, saved) {
			t.Errorf("%s gives the client seed %q, and leaves %s", situation, pinned.ClientSeed, stored)
		}
		if again.clientSeed == "" {
			demand(t, pinned.Verdict.Ruling, verify.GradeUnproven, "the first pin stays")
		}
	}
}
