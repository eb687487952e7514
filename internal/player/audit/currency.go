package audit

import (
	"cmp"
	"strings"
)

var currencyCodes = map[string]string{
	"bitcoin": "btc", "xbt": "btc", "ethereum": "eth", "litecoin": "ltc", "dogecoin": "doge", "tether": "usdt", "ripple": "xrp",
	"tron": "trx", "solana": "sol", "monero": "xmr", "euro": "eur",
}

// currencyKey folds the spellings of a currency together.
func currencyKey(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(currencyCodes[name], name)
}

// differInCurrency compares codes such as BTC. An unknown name or a number may stand for any.
func differInCurrency(a, b string) bool {
	isCode := func(key string) bool { return len(key) >= 3 && len(key) <= 4 && key[0] >= 'a' && key[0] <= 'z' }
	return a != b && isCode(currencyKey(a)) && isCode(currencyKey(b)) && currencyKey(a) != currencyKey(b)
}

// mayDifferInCurrency reports whether the copies of a bet name currencies that are not known to be one.
func (a *Audit) mayDifferInCurrency(copies []uint32) bool {
	named := ""
	for _, index := range copies {
		key := currencyKey(a.kindOf(a.bets.at(index)).currency)
		if named = cmp.Or(named, key); key != "" && key != named {
			return true
		}
	}
	return false
}
