package report

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/chartrig/chartrig/harness/internal/memo"
	"github.com/chartrig/chartrig/harness/internal/result"
	"github.com/chartrig/chartrig/harness/internal/snapshot/diff"
)

// sortedChanges are one chart's changes since a base, by the part of the report that shows them.
type sortedChanges struct {
	images, objects, fields []change
	// These are folded into one line each.
	versions, checksums, schemas []change
}

func sortChanges(cases []result.Case) (s sortedChanges) {
	var images memo.Map[[2]string, [2]string] // many cases share a change to a long text
	for _, c := range cases {
		for _, d := range c.Diffs {
			each := change{d, c.ID}
			switch {
			case d.Path == "":
				s.objects = append(s.objects, each)
			case isInSchema(d):
				s.schemas = append(s.schemas, each)
			case isVersionLabel(d):
				s.versions = append(s.versions, each)
			case isDigest(d):
				s.checksums = append(s.checksums, each)
			case isImage(d):
				s.images = append(s.images, each)
			default:
				s.addField(each, images.Get([2]string{d.Before, d.After}, func() [2]string { return differingImages(d.Before, d.After) }))
			}
		}
	}
	return s
}

// addField also brings out the images inside a larger change, such as that of a container which is added.
func (s *sortedChanges) addField(c change, images [2]string) {
	switch {
	case images == [2]string{}:
		s.fields = append(s.fields, c)
	case !strings.Contains(c.Before+c.After, "\n"):
		s.images = append(s.images, c)
	default:
		s.fields = append(s.fields, c)
		c.Before, c.After = images[0], images[1]
		s.images = append(s.images, c)
	}
}

// ownMetadata is that of an object or of its pods. A label in a selector or a claim template does more than inform.
const ownMetadata = `^(?:spec\.(?:jobTemplate\.(?:spec\.template\.)?|template\.))?metadata\.`

var (
	schemaPath   = regexp.MustCompile(`^spec\.(?:versions\[[^\]]*\]\.schema|validation)\.openAPIV3Schema[.\[]`)
	versionLabel = regexp.MustCompile(ownMetadata + `labels(?:\.chart|\["helm\.sh/chart"\]|\["app\.kubernetes\.io/version"\])$`)
	// labelValue takes "app-1.2.3" and "v1.2" apart into a name, which may be empty, and a version.
	labelValue   = regexp.MustCompile(`^"?(?:v?\d[\w.+-]*?|([A-Za-z][\w.-]*?)-v?\d+\.\d+[\w.+-]*)"?$`)
	checksumPath = regexp.MustCompile(ownMetadata + `annotations[.\[].*(?i:checksum|hash|sha256)`)
	hexDigest    = regexp.MustCompile(`^"?[0-9a-f]{32,}"?$`)
)

func isInSchema(d result.Diff) bool {
	return strings.HasPrefix(d.Object, "CustomResourceDefinition/") && schemaPath.MatchString(d.Path)
}

// isVersionLabel reports whether a label for the chart's or the app's version changes in nothing but that version.
func isVersionLabel(d result.Diff) bool {
	if !versionLabel.MatchString(d.Path) {
		return false
	}
	before, after := labelValue.FindStringSubmatch(d.Before), labelValue.FindStringSubmatch(d.After)
	return before != nil && after != nil && before[1] == after[1]
}

// isDigest reports whether a checksum annotation goes from one digest to another.
func isDigest(d result.Diff) bool {
	return hexDigest.MatchString(d.Before) && hexDigest.MatchString(d.After) && checksumPath.MatchString(d.Path)
}

// An image with a registry and a tag or a digest is known by its form, wherever it stands.
const fullImage = `[\w-]+(?:\.[\w-]+)+(?::\d+)?/[\w./-]+[:@][\w.:@-]+`

var (
	// imagePath matches a container's image, the likes of spec.baseImage and spec.image.tag in custom resources, and
	// the variables through which operators are told their images.
	imagePath = regexp.MustCompile(`(?:(?:^|\.)image|[a-z]Image)(?:Name|Tag|\.(?:registry|repository|name|tag|digest|reference))?$|` +
		`env\[(?:RELATED_IMAGE_\w+|(?:\w+_)?IMAGE)\]\.value$`)
	// imageLine matches a line of YAML with an image, as a field or as an argument such as --sidecar-image=sidecar:1.
	imageLine = regexp.MustCompile(`(?m)^[ -]*(?:image: +"?([^\s"|>{]+)|"?--[\w.-]*image=([^\s"]+)|(?:[\w.-]+: +)?"?(?:--[\w.-]+=)?(` + fullImage + `))"?$`)
)

// isImage reports whether a change is to an image and to nothing else. That may be a map of a few lines.
func isImage(d result.Diff) bool {
	const mostLines = 6
	return max(strings.Count(d.Before, "\n"), strings.Count(d.After, "\n")) < mostLines && imagePath.MatchString(d.Path)
}

func imagesIn(text string) (images []string) {
	for _, match := range imageLine.FindAllStringSubmatch(text, -1) {
		images = append(images, cmp.Or(match[1:]...))
	}
	return unique(images)
}

// differingImages lists the images that only one of two texts has, one to a line.
func differingImages(before, after string) [2]string {
	without := func(all, some []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(all), func(image string) bool { return slices.Contains(some, image) }), "\n")
	}
	old, updated := imagesIn(before), imagesIn(after)
	return [2]string{without(old, updated), without(updated, old)}
}

var describingPath = regexp.MustCompile(ownMetadata + `(?:labels|annotations)`)

// describingLast moves labels and annotations to the end. A new set of them would otherwise fill the report, and stand
// for the selector that changes with them.
func describingLast(changes []change) []change {
	var first, last []change
	for _, c := range changes {
		if describingPath.MatchString(c.Path) {
			last = append(last, c)
		} else {
			first = append(first, c)
		}
	}
	return append(first, last...)
}

func withAction(changes []change, action diff.Action) []change {
	return slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return c.Action != string(action) })
}
