package engine

import (
	"time"
	_ "time/tzdata" // named zones must not depend on the machine
)

// frozenTime is the present, in every snapshot.
var frozenTime = time.Date(2020, time.January, 2, 3, 4, 5, 0, time.UTC)

// zone stands in for the machine's time zone.
func (x *executor) zone(function string) *time.Location {
	x.volatile[function] = true
	x.mutations.markUncacheable()
	if x.Variant%2 == 0 {
		return time.UTC
	}
	return time.Local
}

func (x *executor) now(function string) time.Time {
	x.noteUnrepeatable(function)
	now := frozenTime
	if x.Variant != 0 {
		// Each variant moves every part of the date, some way from the real one.
		now = time.Now().Add(time.Duration(x.Variant-1) * (400*24*time.Hour + 7*time.Hour + 11*time.Minute + 13*time.Second))
	}
	return now.In(x.zone(function))
}

// moment reads a time or Unix seconds. Sprig takes anything else to mean the present.
func (x *executor) moment(function string, date any) time.Time {
	switch date := date.(type) {
	case time.Time:
		return date
	case *time.Time:
		return *date
	case int:
		return time.Unix(int64(date), 0)
	case int32:
		return time.Unix(int64(date), 0)
	case int64:
		return time.Unix(date, 0)
	}
	return x.now(function)
}

func (x *executor) formatDate(layout string, date any, zoneName string) string {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		zone = time.UTC
	} else if zone == time.Local {
		zone = x.zone("date")
	}
	return x.moment("date", date).In(zone).Format(layout)
}

func (x *executor) parseDate(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, x.zone("toDate"))
}

var clockFunctions = map[string]any{
	"now":            func(x *executor) time.Time { return x.now("now") },
	"date":           func(x *executor, layout string, date any) string { return x.formatDate(layout, date, "Local") },
	"dateInZone":     (*executor).formatDate,
	"date_in_zone":   (*executor).formatDate,
	"htmlDate":       func(x *executor, date any) string { return x.formatDate(time.DateOnly, date, "Local") },
	"htmlDateInZone": func(x *executor, date any, zone string) string { return x.formatDate(time.DateOnly, date, zone) },
	"mustToDate":     (*executor).parseDate,
	"toDate": func(x *executor, layout, text string) time.Time {
		date, _ := x.parseDate(layout, text)
		return date
	},
	"ago": func(x *executor, date any) string {
		return x.now("ago").Sub(x.moment("ago", date)).Round(time.Second).String()
	},
	"durationRound": func(x *executor, duration any) string {
		if date, ok := duration.(time.Time); ok {
			duration = int64(x.now("durationRound").Sub(date))
		}
		return fromSprig[func(any) string]("durationRound")(duration)
	},
}
