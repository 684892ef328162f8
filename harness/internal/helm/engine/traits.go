package engine

import "strings"

// traits are what the executor must know of a function, beyond its signature. A function with none is taken to
// read all that its arguments hold, to change none of it, and to return something new.
type traits struct {
	// readsNoEntries: it hands maps on, or asks about them as a whole. So no value in them counts as read.
	readsNoEntries bool
	// ignoresSize: it neither prints nor copies what its maps and lists hold, so their size needs no check.
	ignoresSize bool
	// reusesResult: its result exists already, or has been charged for, so it costs no memory.
	reusesResult bool
	// createsMap: its result is a new map. With createsNestedMaps, so is every map in it.
	createsMap, createsNestedMaps bool
	// encodesJSON: its result is the JSON of its argument.
	encodesJSON bool
	// decodes: it parses a text into data, which takes more memory than the text.
	decodes bool
	// mutates: it changes its first argument.
	mutates bool
	// formats: it turns any value into text with package fmt. With printsNil, nil becomes "<nil>".
	formats, printsNil bool
	// hashes: its result does not give its argument away.
	hashes bool
	// merges: it lays maps over each other. fallsBack: it does something else where a value is empty.
	merges, fallsBack bool
	// isFormatter is set for the functions in formatters.
	isFormatter bool
}

// functionTraits names each function at most once.
var functionTraits = []struct {
	names string
	traits
}{
	{"list tuple append mustAppend prepend mustPrepend concat compact", traits{readsNoEntries: true, ignoresSize: true}},
	{"empty not all any len kindIs kindOf typeIs typeIsLike typeOf", traits{readsNoEntries: true, ignoresSize: true}},
	{"include tpl ternary index first last", traits{readsNoEntries: true, ignoresSize: true, reusesResult: true}},
	{"default coalesce required", traits{readsNoEntries: true, ignoresSize: true, reusesResult: true, fallsBack: true}},
	{"dict", traits{readsNoEntries: true, ignoresSize: true, createsMap: true}},
	{"set unset", traits{readsNoEntries: true, ignoresSize: true, reusesResult: true, mutates: true}},
	{"hasKey pluck keys values deepEqual eq ne has mustHas without mustWithout uniq mustUniq", traits{ignoresSize: true}},
	{"rest mustRest initial mustInitial reverse mustReverse chunk mustChunk mustCompact", traits{ignoresSize: true}},
	{"get dig mustFirst mustLast", traits{ignoresSize: true, reusesResult: true}},
	{"pick omit", traits{ignoresSize: true, createsMap: true}},
	{"merge mustMerge mergeOverwrite mustMergeOverwrite", traits{ignoresSize: true, reusesResult: true, mutates: true, merges: true}},
	{"sortAlpha", traits{reusesResult: true, mutates: true}},
	{"deepCopy mustDeepCopy lookup", traits{createsMap: true, createsNestedMaps: true}},
	{"fromYaml fromJson mustFromJson fromToml fromYamlArray fromJsonArray", traits{createsMap: true, createsNestedMaps: true, decodes: true}},
	{"toJson mustToJson toRawJson mustToRawJson toPrettyJson mustToPrettyJson", traits{encodesJSON: true}},
	{"print printf println toString", traits{formats: true, printsNil: true}},
	{"quote squote cat join", traits{formats: true}},
	{"sha1sum sha256sum sha512sum adler32sum", traits{hashes: true}},
}

func assignTraits(byName map[string]*function) {
	for _, row := range functionTraits {
		for name := range strings.FieldsSeq(row.names) {
			byName[name].traits = row.traits
		}
	}
	for name := range formatters {
		byName[name].isFormatter = true
	}
}
