package audit

import (
	"cmp"
	"strings"

	"github.com/seedlog/seedlog/internal/records"
)

var currencyCodes = map[string]string{
	"bitcoin": "btc", "xbt": "btc", "ethereum": "eth", "litecoin": "ltc", "dogecoin": "doge", "tether": "usdt", "ripple": "xrp",
	"tron": "trx", "solana": "sol", "monero": "xmr", "euro": "eur", "$": "usd", "€": "eur", "£": "gbp", "₿": "btc",
}

// currencyKey folds the spellings of a currency together.
func currencyKey(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(currencyCodes[name], name)
}

// differInCurrency compares codes such as BTC. An unknown name, a symbol or a number may stand for any.
func differInCurrency(a, b string) bool {
	isCode := func(name string) bool {
		key := currencyKey(name)
		return len(key) >= 3 && len(key) <= 4 && key[0] >= 'a' && key[0] <= 'z' && !records.IsSymbol(name)
	}
	return a != b && isCode(a) && isCode(b) && currencyKey(a) != currencyKey(b)
}

// isPaidInOtherUnit reports whether a record's stake and payout have units that are not known to be one. Nothing is nothing in any.
func isPaidInOtherUnit(r *records.Record) bool {
	return r.StakedIn != r.PaidIn && r.StakedIn != "" && r.Payout > 0 && currencyKey(r.StakedIn) != currencyKey(r.PaidIn)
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
