package result

import (
	"encoding/json"
	"testing"
)

// A script that loops over a list of the report fails on null.
func TestANewResultHasEmptyListsInJSON(t *testing.T) {
	const want = `{"version":1,"status":"passed","summary":{"passed":0,"failed":0},"cases":[],"snapshots":[],"notValidated":[],"findings":[],"errors":[]}`
	if got, err := json.Marshal(New()); err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
