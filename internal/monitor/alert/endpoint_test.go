package alert

import "testing"

func TestOnlyDiscordsURLsAreRewritten(t *testing.T) {
	for given, want := range map[string]string{
		"https://discord.com/api/webhooks/1/abc":                            "https://discord.com/api/v10/webhooks/1/abc?wait=true",
		"https://discordapp.com/api/v6/webhooks/1/a?thread_id=2&wait=false": "https://discordapp.com/api/v10/webhooks/1/a?thread_id=2&wait=true",
		"https://discord.com.example/api/webhooks/1/abc":                    "https://discord.com.example/api/webhooks/1/abc",
		"https://hooks.example/a?b=%20":                                     "https://hooks.example/a?b=%20",
	} {
		if got, err := endpoint(given); got != want || err != nil {
			t.Errorf("%s becomes %s, %v", given, got, err)
		}
	}
}
