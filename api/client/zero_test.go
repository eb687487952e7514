package client_test

import (
	"reflect"
	"testing"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/api/client"
)

func TestNoMethodOfAZeroValuePanics(t *testing.T) {
	for _, zero := range []any{
		&client.Secret{}, (*client.Secret)(nil), &client.Rules{}, (*client.Rules)(nil), &client.Game{}, &client.Roller{},
		&client.Policy{}, client.Beacon{}, client.Outcome{}, &client.Seed{}, (*client.Seed)(nil), &client.Verdict{}, client.Checks{}, client.Grade(""),
	} {
		for method, call := range reflect.ValueOf(zero).Methods() {
			var arguments []reflect.Value
			for parameter := range call.Type().Ins() {
				arguments = append(arguments, reflect.Zero(parameter))
			}
			func() {
				defer func() {
					if cause := recover(); cause != nil {
						t.Errorf("%T.%s: %v", zero, method.Name, cause)
					}
				}()
				call.Call(arguments)
			}()
		}
	}
	seed, hash := client.NewSeed(&client.Rules{})
	if seed != "" || hash != (api.Hash{}) || new(client.Secret).Tag("casino") != "" || new(client.Rules).CheckSafe() == nil {
		t.Error("a zero value gives something that could pass for real")
	}
}
