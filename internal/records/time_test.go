package records

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const noon = 1699963200 // 2023-11-14 12:00:00 UTC

func TestTimesAsExportsWriteThem(t *testing.T) {
	zoned, local := moment{seconds: noon + 200, hasZone: true}, moment{seconds: noon + 200}
	for want, texts := range map[moment][]string{
		zoned: {
			"1699963400", "1699963400.75", "1699963400500", "1699963400500000", "1699963400500000000", "1,699,963,400",
			"2023-11-14T12:03:20Z", "2023-11-14t12:03:20.999z", "2023-11-14T13:03:20+01:00", "2023-11-14 06:33:20-0530",
			"2023-11-14 14:03:20.123456+02", "2023-11-14 12:03:20 UTC", "2023-11-14 13:03:20 +0100 CET", "20231114T120320Z",
			"2023-11-14T13:03:20+01:00[Europe/Paris]", "2023-11-15 02:03:20 UTC+14", "2023-11-14 17:33:20 GMT+5:30",
			"Tue, 14 Nov 2023 12:03:20 GMT", "Tue Nov 14 2023 13:03:20 GMT+0100 (Central European Standard Time)",
			"Tue Nov 14 12:03:20 UTC 2023", "Tue Nov 14 12:03:20 +0000 2023",
		},
		local: {
			"2023-11-14 12:03:20", "2023-11-14T12:03:20", "2023-11-14T12:03:20.5", "2023/11/14 12:03:20", "20231114120320",
			"14.11.2023 12:03:20", "14.11.2023, 12:03:20", "14. 11. 2023 12:03:20", "2023.11.14 12:03:20", "14-11-2023 12:03:20",
			"14/11/2023 12:03:20", "11/14/2023, 12:03:20\u202fPM", "11/14/23 12:03:20 p.m.", "12:03:20 PM 11/14/2023",
			"14-Nov-23 12:03:20", "14 November 2023 at 12:03:20", "November 14th, 2023 12:03:20pm", "Nov. 14, 2023, 12:03:20",
			"2023年11月14日 12:03:20", "2023-11-14 12:03:20 CST", "12:03:20 NOV 14 2023", "45244.502315",
		},
		{seconds: noon - 12*3600}:                               {"11/14/2023 12:00 AM", "14.11.2023 0:00"},
		{seconds: noon - 3*86400}:                               {"11/11/2023 12:00"},
		{seconds: noon - 13*86400}:                              {"01.11.2023 12:00", "1 Nov 2023 12:00", "2023-11-01 12:00"},
		{seconds: noon - 31*86400}:                              {"12:00 OCT 14 2023"},
		{seconds: earliest, hasZone: true}:                      {"1971-01-01T00:00:00Z"},
		{seconds: latest, hasZone: true}:                        {"2100-12-31T23:59:59Z"},
		{seconds: noon, days: 1}:                                {"2023-11-14", "14 Nov 2023", "14/11/2023"},
		{seconds: noon + 13*86400, days: 15, isAmbiguous: true}: {"12/11/2023 12:00", "11-12-2023 12:00"},
		{ /* none of these is read */ }: {
			"13/01/27 12:00", "13.01.27 12:00", // two ways, years apart
			"20231114", "12:03:20", "03:20.5", "Nov 14 12:03", // not whole
			"45244", "45244.0", "12.5", "1.69996E+12", "202311141203", "0", "-1699963400", "1e30", strings.Repeat("9", 25), "yesterday", "5 minutes ago",
			"1970-12-31T23:59:59Z", "2101-01-01T00:00:00Z", "0001-01-01 00:00:00",
			"2023-02-30 12:00", "2023-11-14 24:00", "2023-11-14 13:00 PM", "2023-11-14 112:03", "2023-11-14 12:034",
			"2023-11-14 12:03 +25:00", "2023-11-14 午後 1:03", "14 Mai 2023 12:03", "14 Nov 2023 1:03 (PM)",
			"2023-11-14 12:03 to 12:04",
		},
	} {
		for _, text := range texts {
			if got, ok := readTime(text); got != want || ok != (want != moment{}) {
				t.Errorf("%q gave %v, %v; want %v", text, got, ok, want)
			}
		}
	}
}

// Whatever a layout makes of a time is read as that time, or, if it is in doubt, as a span that holds it or not at all.
func TestTimesAreNeverMisread(t *testing.T) {
	sure := []string{time.RFC3339Nano, time.DateTime, time.RFC1123Z, time.RubyDate, time.ANSIC,
		"2.1.2006 15:04:05", "Jan 2, 2006 3:04:05 PM"}
	doubtful := []string{"1/2/2006 3:04:05 PM", "02/01/2006 15:04:05", "1/2/06 15:04:05", "06-01-02 15:04:05", "02.01.06 15:04:05"}
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 900*rapid.IntRange(-48, 56).Draw(t, "quarter hours"))
		at := time.Unix(rapid.Int64Range(1e9, 4e9).Draw(t, "seconds"), 5e8).In(zone)
		for i, layout := range append(sure, doubtful...) {
			want := moment{seconds: at.Unix(), hasZone: strings.Contains(layout, "07")}
			if _, offset := at.Zone(); !want.hasZone {
				want.seconds += int64(offset)
			}
			got, ok := readTime(at.Format(layout))
			isSpanned := got.isAmbiguous && max(got.seconds-want.seconds, want.seconds-got.seconds) <= int64(got.days)*secondsInDay
			if got != want && (i < len(sure) || (ok && !isSpanned)) {
				t.Fatalf("%q gave %v, want %v", at.Format(layout), got, want)
			}
		}
	})
}

// lastBet is a Sink that keeps one record.
type lastBet struct {
	heard
	Record
}

func (l *lastBet) Bet(r *Record) { l.Record = *r }

func TestARecordsTime(t *testing.T) {
	for text, want := range map[string]Record{
		"nonce,result\n1,2":                                                              {},
		"nonce,result,time\n1,2,NULL":                                                    {},
		"nonce,result,time\n1,2,12/11/2023 12:00":                                        {Time: noon + 13*86400, TimeDays: 15, BadTime: true},
		"nonce,result,time\n1,2,soon":                                                    {BadTime: true},
		"nonce,result,date\n1,2,2023-11-14":                                              {Time: noon, TimeDays: 1},
		"nonce,result,date\n1,2,2023-11-14 12:00":                                        {Time: noon},
		"nonce,result,Date,Time\n1,2,14.11.2023,12:00":                                   {Time: noon},
		"nonce,result,date,time\n1,2,2023-11-14,1699963200":                              {Time: noon, TimeHasZone: true},
		`{"nonce":1,"result":2,"time":1699963200,"serverSeed":{"createdAt":1600000000}}`: {Time: noon, TimeHasZone: true},
	} {
		var got lastBet
		err := Read(strings.NewReader(text), Options{}, &got)
		if err != nil || !got.HasNonce || got.Time != want.Time || got.TimeHasZone != want.TimeHasZone ||
			got.TimeDays != want.TimeDays || got.BadTime != want.BadTime {
			t.Errorf("%s\ngave %+v, %v", text, got.Record, err)
		}
	}
}

// FuzzTime holds the reader to the standard library, wherever that knows the spelling.
func FuzzTime(f *testing.F) {
	f.Add("Tue, 14 Nov 2023 12:03:20 -0330")
	f.Add("2023-11-14 12:03:20.5+01:00")
	f.Add("14.11.2023 2:03")
	f.Fuzz(func(t *testing.T, text string) {
		got, ok := readTime(text)
		for _, layout := range []string{time.RFC1123Z, "2006-01-02 15:04:05Z07:00", "2.1.2006 15:04", time.ANSIC} {
			if want, err := time.Parse(layout, text); ok && err == nil && got.seconds != want.Unix() {
				t.Errorf("read as %d, and %q gives %d", got.seconds, layout, want.Unix())
			}
		}
	})
}
