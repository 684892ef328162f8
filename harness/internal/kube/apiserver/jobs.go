package apiserver

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // so that a machine without a zone database refuses no real zone

	"github.com/robfig/cron/v3"
)

func jobChecks() checksByType {
	indexed := is("completionMode", "Indexed")
	indexedOnly := when(isNot("completionMode", "Indexed"), forbidden)
	return checksByType{
		"batch.Job": {
			"metadata.name": {when(lacks("spec.manualSelector"), maxLength(63)), indexedHostname},
			"spec":          {required, jobSelector},
		},
		"batch.JobSpec": {
			"activeDeadlineSeconds":       {notNegative},
			"backoffLimit":                {notNegative},
			"backoffLimitPerIndex":        {notNegative, indexedOnly},
			"completions":                 {notNegative, when(indexed, completionsForIndexes)},
			"managedBy":                   {domainPath, maxLength(63)},
			"maxFailedIndexes":            {between(0, 100_000), indexedOnly, notAbove("completions"), when(noLimitPerIndex, forbidden)},
			"parallelism":                 {notNegative, when(indexed, atMost(100_000))},
			"podReplacementPolicy":        {when(has("podFailurePolicy"), oneOf("Failed"))},
			"successPolicy":               {indexedOnly},
			"template.spec.restartPolicy": {oneOf("OnFailure", "Never"), when(has("podFailurePolicy"), oneOf("Never"))},
			"ttlSecondsAfterFinished":     {notNegative},
		},
		"batch.PodFailurePolicy": {"rules": {maxItems(20)}},
		"batch.PodFailurePolicyRule": {
			self:              {exactlyOne("onExitCodes", "onPodConditions")},
			"action":          {required, when(noLimitPerIndex, oneOf("FailJob", "Ignore", "Count"))},
			"onPodConditions": {maxItems(20)},
		},
		"batch.PodFailurePolicyOnExitCodesRequirement": {
			"containerName": {notEmpty, among("container", func(n *node) []string {
				return enclosingJob(n).texts("template.spec.containers[].name", "template.spec.initContainers[].name")
			})},
			"operator": {required},
			"values":   {required, maxItems(255), exitCodes},
		},
		"batch.PodFailurePolicyOnPodConditionsPattern": {"type": {qualifiedName}, "status": {optional(oneOf("True", "False", "Unknown"))}},
		"batch.SuccessPolicy":                          {"rules": {required, maxItems(20)}},
		"batch.SuccessPolicyRule":                      {self: {successRule}, "succeededCount": {notNegative}},

		"batch.CronJob": {"metadata.name": {maxLength(52)}, "spec": {required}},
		"batch.CronJobSpec": {
			"failedJobsHistoryLimit":     {notNegative},
			"schedule":                   {required, zoneInSchedule, schedule},
			"startingDeadlineSeconds":    {notNegative},
			"successfulJobsHistoryLimit": {notNegative},
			"timeZone":                   {notEmpty, timeZone},
		},
		"batch.JobTemplateSpec": {"spec": {required}, "spec.selector": {forbidden}, "spec.manualSelector": {optional(forbidden)}},
	}
}

func enclosingJob(n *node) *node { return n.within("batch.JobSpec") }

var noLimitPerIndex = given("backoffLimitPerIndex is not set", func(n *node) bool { return !enclosingJob(n).key("backoffLimitPerIndex").isSet() })

// completionsForIndexes requires the completions of an indexed job, except in a Job that sets no parallelism
// either. There both default to 1.
func completionsForIndexes(n *node) {
	if n.Kind != "Job" || n.owner.key("parallelism").isSet() {
		required(n)
	}
}

func indexedHostname(name *node) {
	spec := name.owner.key("spec")
	if count := spec.key("completions").number(); count > 0 && name.isFilled() && spec.key("completionMode").is("Indexed") {
		name.must(rewritten(func(text string) string { return fmt.Sprintf("%s-%d", text, count-1) }, dnsLabel))
	}
}

func jobSelector(spec *node) {
	if spec.key("manualSelector").isTrue() {
		spec.key("selector").must(required, selectsTemplate)
		return
	}
	const hint = "The server writes a Job's selector and the labels for it, unless manualSelector is true."
	for _, want := range spec.all("selector.matchLabels.*") {
		if !strings.HasSuffix(want.step.Key, "job-name") || !want.is(spec.Name) {
			want.fail("may not be used").Hint = hint
		}
	}
	for _, operator := range spec.all("selector.matchExpressions[].operator") {
		if operator.is("In", "Exists") && !strings.HasSuffix(operator.parent.key("key").text(), "job-name") {
			operator.parent.fail("may not be used").Hint = hint
		}
	}
	for _, label := range spec.all("template.metadata.labels.*") {
		key := label.step.Key
		if spec.minor >= 27 {
			key = strings.TrimPrefix(key, "batch.kubernetes.io/")
		}
		if key == "controller-uid" || key == "job-name" && !label.is(spec.Name) {
			label.refuse("is reserved for the server").Hint = hint
		}
	}
}

func exitCodes(n *node) {
	codes := n.items()
	for i, code := range codes {
		if i > 0 && code.number() <= codes[i-1].number() {
			code.refuse("must be more than the code before it")
		} else if code.number() == 0 && n.owner.key("operator").is("In") {
			code.refuse("means success, which no failure policy can match,")
		}
	}
}

func successRule(rule *node) {
	indexes, count := rule.key("succeededIndexes"), rule.key("succeededCount")
	most := int64(1)
	if completions := enclosingJob(rule).key("completions"); completions.isSet() {
		most = completions.number()
	}
	if indexes.isSet() {
		var valid bool
		if most, valid = countIndexes(indexes.text(), most); !valid {
			indexes.refuse("must list rising indexes below completions, as in 0,2-4")
			return
		}
	} else if !count.isSet() {
		rule.fail("needs succeededIndexes or succeededCount").Missing = true
	}
	count.must(atMost(most))
}

func countIndexes(text string, completions int64) (count int64, valid bool) {
	if text == "" {
		return 0, true
	}
	previous := int64(-1)
	for interval := range strings.SplitSeq(text, ",") {
		start := previous + 1
		for i, bound := range strings.SplitN(interval, "-", 2) {
			index, err := strconv.ParseInt(bound, 10, 32)
			if err != nil || index <= previous || index >= completions {
				return 0, false
			}
			if previous = index; i == 0 {
				start = index
			}
		}
		count += previous - start + 1
	}
	return count, true
}

func zoneInSchedule(n *node) {
	// The parser panics on a zone with no schedule after it.
	if strings.Contains(n.text(), "TZ") && (n.minor >= 29 || n.owner.key("timeZone").isSet() || !strings.Contains(n.text(), " ")) {
		n.refuse("may not name a time zone").Hint = "Use the field timeZone."
	}
}

func schedule(n *node) {
	if _, err := cron.ParseStandard(n.text()); err != nil && n.isSet() {
		n.refuse("must be a cron schedule").Hint = "Write five fields, from minute to day of the week, or a word such as @daily: " + err.Error() + "."
	}
}

var zoneName = matches(`^[A-Z][\w+-]{0,13}(/[A-Za-z][\w+-]{0,13})*$`)

var timeZone = stringFormat("a time zone such as Europe/Paris", "", func(text string) bool {
	_, err := time.LoadLocation(text)
	return err == nil && text != "Local" && zoneName(text)
})
