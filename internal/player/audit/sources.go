package audit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/seedlog/seedlog/api"
	"github.com/seedlog/seedlog/internal/present/words"
	"github.com/seedlog/seedlog/internal/records"
)

// FileReading says which columns were taken for what, in some files that were all read alike.
type FileReading struct {
	File  string `json:"file"` // the first
	Files int    `json:"files"`
	records.Usage
}

// Title names the files.
func (f FileReading) Title() string {
	title := f.File
	if f.Files > 1 {
		title += " and " + words.Plural(f.Files-1, "other file")
	}
	if f.Casino != "" {
		title += ", as " + f.Casino + "'s " + strings.Join(f.Layouts, " and ")
	}
	return title
}

// String lists the columns.
func (f FileReading) String() string {
	var fields table[string, []string]
	for _, t := range f.Taken {
		_, columns := fields.find(t.Field, func(field string) (string, []string) { return field, nil })
		*columns = append(*columns, t.Column)
	}
	var taken []string
	for i, field := range fields.keys {
		columns := strings.Join(fields.values[i], " or ")
		if words.Fold(columns) != words.Fold(field) {
			columns += " as " + field
		}
		taken = append(taken, columns)
	}
	text := "Took " + cmp.Or(strings.Join(taken, ", "), "nothing") + "."
	if len(f.Left) > 0 {
		text += " Left " + strings.Join(f.Left, ", ") + "."
	}
	return text
}

// fileReadings joins the files that have one casino's layout, as the days of an archive have different games.
func (a *Audit) fileReadings() []FileReading {
	readings, places := []FileReading{}, map[string]int{}
	for _, file := range a.sources {
		if len(file.usage.Taken) == 0 {
			continue
		}
		key := cmp.Or(file.usage.Casino, fmt.Sprint(file.usage))
		at, known := places[key]
		if !known && len(readings) == maxListed {
			continue
		} else if !known {
			at, places[key] = len(readings), len(readings)
			readings = append(readings, FileReading{File: file.name})
		}
		readings[at].Files++
		readings[at].Usage = readings[at].Join(file.usage)
	}
	var params []string
	for name := range a.readings.paramColumns.Range {
		params = append(params, name.(string))
	}
	for at := range readings {
		readings[at].TakeAsParams(params)
	}
	return readings
}

// addUnread has the judge weigh what stood in the files, might matter, and was not used.
func (t *tally) addUnread() {
	for _, file := range t.Read {
		if len(file.Hashes) > 0 {
			lacksHash := !file.Has(records.Hash) && t.givenHash == api.Hash{}
			t.verdict.AddUnreadHashes(file.File, file.Hashes, lacksHash)
		}
	}
	t.verdict.AddStraySeeds(t.straySeeds(), t.Counts.AwaitingReveal > 0)
}

// Casino is one that some bets were taken to be from.
type Casino struct {
	Name string `json:"name"`
	// Presumed means that only the look of the records, or their results, points to it.
	Presumed bool `json:"presumed"`
}

func (c Casino) String() string {
	if c.Presumed {
		return c.Name + " (presumed)"
	}
	return c.Name
}

// CasinoNames lists the casinos for people.
func (r *Report) CasinoNames() string {
	var names []string
	for _, c := range r.Casinos {
		names = append(names, c.String())
	}
	return strings.Join(names, ", ")
}

func (a *Audit) casinos() []Casino {
	casinos := []Casino{}
	seen := map[*house]bool{}
	for _, s := range a.seeds {
		if h := s.house; !seen[h] && h.profile != nil && !h.isByRules && (a.lookUp == nil || !h.isPresumed) {
			seen[h] = true
			if at := slices.IndexFunc(casinos, func(c Casino) bool { return c.Name == h.profile.String() }); at >= 0 {
				casinos[at].Presumed = casinos[at].Presumed && h.isPresumed
			} else {
				casinos = append(casinos, Casino{h.profile.String(), h.isPresumed})
			}
		}
	}
	return casinos
}
