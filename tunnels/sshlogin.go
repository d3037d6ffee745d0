package tunnels

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"io/fs"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/natefinch/atomic"
	"golang.org/x/crypto/ssh"
)

const dialTimeout = 15 * time.Second

// hostKeyAlgorithms has a group for each type of key. Ed25519 is first because the
// public services' pins are of that type.
var hostKeyAlgorithms = [][]string{
	{ssh.KeyAlgoED25519},
	{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA},
	{ssh.KeyAlgoECDSA256},
	{ssh.KeyAlgoECDSA384},
	{ssh.KeyAlgoECDSA521},
}

// wrongKey ends a handshake in which the server showed a key other than the pinned one.
type wrongKey struct {
	ssh.PublicKey
	pinned string
}

func (wrongKey) Error() string { return "wrong host key" }

// connect logs in. The connection closes when ctx ends.
//
// A server has several keys and a fingerprint does not say which type it is of,
// so the key counts as changed only when no type matches.
func (s *sshTunnel) connect(ctx context.Context) (*ssh.Client, error) {
	signer, err := s.signer()
	if err != nil {
		return nil, err
	}
	if len(s.algorithms) == 0 {
		s.algorithms = slices.Concat(hostKeyAlgorithms...)
	}
	var changed error
	for len(s.algorithms) > 0 {
		client, err := s.login(ctx, signer)
		if _, exhausted := errors.AsType[*ssh.AlgorithmNegotiationError](err); exhausted && changed != nil {
			break
		}
		wrong, isWrong := errors.AsType[wrongKey](err)
		if !isWrong {
			if err != nil {
				s.algorithms = nil
			}
			return client, s.explain(err)
		}
		if changed == nil {
			changed = stop("The SSH key of %s changed from %s to %s, so someone may be posing as it; "+
				"if its owner confirms the new key, set it as host_key under %s in config.toml",
				"La clé SSH de %s est passée de %s à %s : quelqu’un se fait peut-être passer pour ce serveur ; "+
					"si son propriétaire confirme la nouvelle clé, inscrivez-la comme host_key sous %s dans config.toml",
				s.Server, wrong.pinned, ssh.FingerprintSHA256(wrong), s.table)
		}
		s.algorithms = withoutKeyType(s.algorithms, wrong.Type())
	}
	return nil, changed
}

func withoutKeyType(algorithms []string, keyType string) []string {
	for _, group := range hostKeyAlgorithms {
		if slices.Contains(group, keyType) && slices.Contains(algorithms, keyType) {
			return slices.DeleteFunc(algorithms, func(name string) bool { return slices.Contains(group, name) })
		}
	}
	return nil
}

func (s *sshTunnel) login(ctx context.Context, signer ssh.Signer) (*ssh.Client, error) {
	conn, err := dial(ctx, s.Server)
	if err != nil {
		return nil, err
	}
	// serveo admits anyone after a keyboard-interactive round that has no questions.
	answerNothing := func(_, _ string, questions []string, _ []bool) ([]string, error) {
		if len(questions) > 0 {
			return nil, errors.New("unable to authenticate without a password")
		}
		return nil, nil
	}
	link, channels, requests, err := ssh.NewClientConn(conn, s.Server, &ssh.ClientConfig{
		User:              s.User,
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(signer), ssh.KeyboardInteractive(answerNothing)},
		HostKeyCallback:   s.checkHostKey,
		HostKeyAlgorithms: s.algorithms,
	})
	if err != nil {
		return nil, err
	}
	return ssh.NewClient(link, channels, requests), nil
}

// refusedLoginWait is long enough not to be banned by a server that counts failed logins.
const refusedLoginWait = 3 * time.Minute

func (s *sshTunnel) explain(err error) error {
	if _, worded := errors.AsType[*failure](err); worded || err == nil {
		return err
	}
	if strings.Contains(err.Error(), "unable to authenticate") {
		key := s.KeyFile
		if key == "" {
			key = s.ownKeyFile() + ".pub"
		}
		return &failure{
			text: say("%s refused the login of %s, so authorise the key %s there",
				"%s a refusé la connexion de %s : autorisez-y la clé %s", s.Server, s.User, key),
			wait: refusedLoginWait,
		}
	}
	return fail("Cannot reach %s (%s)", "%s est injoignable (%s)", s.Server, rootCause(err))
}

// checkHostKey compares the key with the configured one, or else with the first that the server showed.
func (s *sshTunnel) checkHostKey(_ string, _ net.Addr, key ssh.PublicKey) error {
	shown, pinned := ssh.FingerprintSHA256(key), s.HostKey
	if pinned == "" {
		path := filepath.Join(s.dir, "host_keys", url.QueryEscape(s.Server))
		saved, err := readOrCreate(path, func() ([]byte, error) { return []byte(shown + "\n"), nil })
		if err != nil {
			return fail("Cannot pin the key of %s (%v)", "Impossible de mémoriser la clé de %s (%v)", s.Server, err)
		}
		pinned = quote(string(saved))
	}
	if shown != pinned {
		return wrongKey{key, pinned}
	}
	return nil
}

func (s *sshTunnel) ownKeyFile() string { return filepath.Join(s.dir, "ssh_key") }

func (s *sshTunnel) signer() (ssh.Signer, error) {
	if s.KeyFile == "" {
		return s.ownSigner()
	}
	text, err := os.ReadFile(s.KeyFile)
	if err != nil {
		return nil, stop("Cannot read the key %s (%s); correct key_file under %s in config.toml",
			"Impossible de lire la clé %s (%s) ; corrigez key_file sous %s dans config.toml", s.KeyFile, rootCause(err), s.table)
	}
	signer, err := ssh.ParsePrivateKey(withoutBOM(text))
	if err != nil {
		return nil, stop("Cannot use the key %s (%v); set key_file under %s in config.toml to a private key without a passphrase",
			"Impossible d’utiliser la clé %s (%v) ; dans config.toml, donnez à key_file sous %s une clé privée sans phrase secrète",
			s.KeyFile, err, s.table)
	}
	return signer, nil
}

// ownSigner returns the host's SSH key, which it makes on first use with a .pub file beside it.
func (s *sshTunnel) ownSigner() (ssh.Signer, error) {
	path := s.ownKeyFile()
	text, err := readOrCreate(path, newPrivateKey)
	if err != nil {
		return nil, fail("Cannot keep an SSH key (%v)", "Impossible de conserver une clé SSH (%v)", err)
	}
	signer, err := ssh.ParsePrivateKey(text)
	if err != nil {
		return nil, stop("The key %s is damaged; delete it and its .pub file",
			"La clé %s est endommagée ; supprimez-la avec son fichier .pub", path)
	}
	_, err = readOrCreate(path+".pub", func() ([]byte, error) { return ssh.MarshalAuthorizedKey(signer.PublicKey()), nil })
	if err != nil {
		return nil, fail("Cannot keep an SSH key (%v)", "Impossible de conserver une clé SSH (%v)", err)
	}
	return signer, nil
}

func newPrivateKey() ([]byte, error) {
	_, key, err := ed25519.GenerateKey(nil)
	if err != nil {
		return nil, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return nil, err
	}
	return pem.EncodeToMemory(block), nil
}

// creating makes tunnels that start together agree on one file.
var creating sync.Mutex

func readOrCreate(path string, create func() ([]byte, error)) ([]byte, error) {
	creating.Lock()
	defer creating.Unlock()
	content, err := os.ReadFile(path)
	if !errors.Is(err, fs.ErrNotExist) {
		return content, err
	}
	if content, err = create(); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return content, atomic.WriteFile(path, bytes.NewReader(content))
}
