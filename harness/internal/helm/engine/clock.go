package engine

import (
	"time"
	_ "time/tzdata" // named zones must not depend on the machine
)

// frozenTime is the present, in every snapshot.
var frozenTime = time.Date(2020, time.January, 2, 3, 4, 5, 0, time.UTC)

// A clock gives the date functions of one render their time and their zone.
type clock struct {
	job    *Job
	events *eventLog
}

// zone stands in for the machine's time zone.
func (c *clock) zone(function string) *time.Location {
	c.events.noteVolatile(function)
	if c.job.Variant%2 == 0 {
		return time.UTC
	}
	return time.Local
}

func (c *clock) now(function string) time.Time {
	c.events.noteUnrepeatable(function)
	now := frozenTime
	if c.job.Variant%2 == 1 {
		now = time.Now()
	}
	if c.job.Variant != 0 { // each moves every part of the date
		now = now.Add(time.Duration(c.job.Variant-1) * (400*24*time.Hour + 7*time.Hour + 11*time.Minute + 13*time.Second))
	}
	return now.In(c.zone(function))
}

// moment reads a time or Unix seconds. Sprig takes anything else to mean the present.
func (c *clock) moment(function string, date any) time.Time {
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
	return c.now(function)
}

func (c *clock) formatDate(layout string, date any, zoneName string) string {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		zone = time.UTC
	} else if zone == time.Local {
		zone = c.zone("date")
	}
	return c.moment("date", date).In(zone).Format(layout)
}

func (c *clock) parseDate(layout, text string) (time.Time, error) {
	return time.ParseInLocation(layout, text, c.zone("toDate"))
}

func dateInZone(x *executor, layout string, date any, zone string) string {
	return x.clock.formatDate(layout, date, zone)
}

var clockFunctions = map[string]any{
	"now":            func(x *executor) time.Time { return x.clock.now("now") },
	"date":           func(x *executor, layout string, date any) string { return x.clock.formatDate(layout, date, "Local") },
	"dateInZone":     dateInZone,
	"date_in_zone":   dateInZone,
	"htmlDate":       func(x *executor, date any) string { return x.clock.formatDate(time.DateOnly, date, "Local") },
	"htmlDateInZone": func(x *executor, date any, zone string) string { return x.clock.formatDate(time.DateOnly, date, zone) },
	"mustToDate":     func(x *executor, layout, text string) (time.Time, error) { return x.clock.parseDate(layout, text) },
	"toDate": func(x *executor, layout, text string) time.Time {
		date, _ := x.clock.parseDate(layout, text)
		return date
	},
	"ago": func(x *executor, date any) string {
		return x.clock.now("ago").Sub(x.clock.moment("ago", date)).Round(time.Second).String()
	},
	"durationRound": func(x *executor, duration any) string {
		if date, ok := duration.(time.Time); ok {
			duration = int64(x.clock.now("durationRound").Sub(date))
		}
		return fromSprig[func(any) string]("durationRound")(duration)
	},
}
