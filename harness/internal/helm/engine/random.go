package engine

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A stream is an endless, repeatable source of bytes: SHA-256 of a seed and a counter.
// Snapshots store what is drawn from it, so neither it nor its use below can ever change.
type stream struct {
	seed    string
	blocks  int
	pending []byte
}

// randomness gives the random functions of one render their streams.
type randomness struct {
	job    *Job
	stack  *callStack
	events *eventLog
	// draws counts the calls of each function in the file that is being rendered.
	draws map[string]int
}

// stream starts the stream for one call. Its seed is the output file, the function and the number of
// the call, so a call added to another file or of another function changes nothing.
func (r *randomness) stream(function string) *stream {
	if r.draws == nil {
		r.draws = map[string]int{}
	}
	r.draws[function]++
	r.events.noteUnrepeatable(function)
	return &stream{seed: fmt.Sprintf("%s\x00%s\x00%d\x00%d", r.stack.outputName, function, r.draws[function], r.job.Variant)}
}

func (s *stream) bytes(count int) []byte {
	if count > maxValueBytes {
		panic(fmt.Sprintf("%d is more than the limit of %d", count, maxValueBytes))
	}
	for len(s.pending) < count {
		block := sha256.Sum256(fmt.Appendf(nil, "%s\x00%d", s.seed, s.blocks))
		s.pending, s.blocks = append(s.pending, block[:]...), s.blocks+1
	}
	drawn := s.pending[:count:count]
	s.pending = s.pending[count:]
	return drawn
}

func (s *stream) below(limit int) int {
	return int(binary.BigEndian.Uint64(s.bytes(8)) % uint64(limit))
}

func (s *stream) text(alphabet string, length int) string {
	text := s.bytes(max(length, 0))
	for i, b := range text {
		text[i] = alphabet[int(b)%len(alphabet)]
	}
	return string(text)
}

func shuffle[T any](s *stream, items []T) {
	for i := len(items) - 1; i > 0; i-- {
		j := s.below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

const (
	digits  = "0123456789"
	letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	symbols = " !\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

func randomText(function, alphabet string) func(*executor, int) string {
	return func(x *executor, length int) string { return x.random.stream(function).text(alphabet, length) }
}

var randomFunctions = map[string]any{
	"randAlphaNum": randomText("randAlphaNum", letters+digits),
	"randAlpha":    randomText("randAlpha", letters),
	"randNumeric":  randomText("randNumeric", digits),
	"randAscii":    randomText("randAscii", letters+digits+symbols),
	"randBytes": func(x *executor, count int) string {
		return base64.StdEncoding.EncodeToString(x.random.stream("randBytes").bytes(count))
	},
	"randInt": func(x *executor, low, high int) (int, error) {
		if high <= low {
			return 0, errors.New("the upper bound must be above the lower")
		}
		return low + x.random.stream("randInt").below(high-low), nil
	},
	"uuidv4": func(x *executor) string {
		id := x.random.stream("uuidv4").bytes(16)
		id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
		return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
	},
	"shuffle": func(x *executor, text string) string {
		runes := []rune(text)
		shuffle(x.random.stream("shuffle"), runes)
		return string(runes)
	},
	"bcrypt": func(x *executor, password string) string { return x.random.passwordHash("bcrypt", password) },
	"htpasswd": func(x *executor, user, password string) string {
		if strings.Contains(user, ":") {
			return fromSprig[func(string, string) string]("htpasswd")(user, password)
		}
		return user + ":" + x.random.passwordHash("htpasswd", password)
	},
	"encryptAES": encryptAES,
	"keys": func(x *executor, mappings ...map[string]any) []string {
		keys := []string{}
		for _, mapping := range mappings {
			keys = append(keys, x.random.orderedKeys("keys", mapping)...)
		}
		return keys
	},
	"values": func(x *executor, mapping map[string]any) []any {
		values := []any{}
		for _, key := range x.random.orderedKeys("values", mapping) {
			values = append(values, mapping[key])
		}
		return values
	},
}

// orderedKeys sorts what Helm leaves to chance.
func (r *randomness) orderedKeys(function string, mapping map[string]any) []string {
	keys := slices.Sorted(maps.Keys(mapping))
	if len(keys) > 1 {
		if s := r.stream(function); r.job.Variant != 0 {
			shuffle(s, keys)
		}
	}
	return keys
}

// passwordHash looks like bcrypt's output and changes with the password, but matches no password.
func (r *randomness) passwordHash(function, password string) string {
	const longestPassword = 72
	if len(password) > longestPassword {
		return fromSprig[func(string) string]("bcrypt")(password) // its refusal, which it returns as text
	}
	s := r.stream(function)
	s.seed += "\x00" + password
	return "$2a$10$" + s.text("./"+letters+digits, 53)
}

// encryptAES is real AES-256-CBC, so that decryptAES undoes it. Only the IV is seeded.
func encryptAES(x *executor, password, plaintext string) (string, error) {
	if plaintext == "" {
		return "", nil
	}
	var key [32]byte
	copy(key[:], password)
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return "", err
	}
	padding := aes.BlockSize - len(plaintext)%aes.BlockSize
	message := slices.Concat(x.random.stream("encryptAES").bytes(aes.BlockSize), []byte(plaintext), bytes.Repeat([]byte{byte(padding)}, padding))
	body := message[aes.BlockSize:]
	cipher.NewCBCEncrypter(block, message[:aes.BlockSize]).CryptBlocks(body, body)
	return base64.StdEncoding.EncodeToString(message), nil
}
