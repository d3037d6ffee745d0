package endpoint

import (
	"context"
	"net/http"
	"strings"
)

// Forward returns the server's answer whatever its status. A redirect is not followed, as it could lead off the machine.
func (e *Endpoint) Forward(ctx context.Context, method, path string, header http.Header, body []byte) (*http.Response, error) {
	request, err := e.newRequest(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	for name := range header {
		request.Header.Set(name, header.Get(name))
	}
	client := *e.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	response, err := client.Do(request)
	if err != nil {
		return nil, e.Broken(err)
	}
	return response, nil
}

// HasCloudTag reports whether a name is that of a model in Ollama's cloud. Like Ollama, it ignores case and spaces around the tag.
func HasCloudTag(name string) bool {
	tag := strings.ToLower(strings.TrimSpace(name[strings.LastIndex(name, ":")+1:]))
	return tag == "cloud" && strings.Contains(name, ":") || strings.HasSuffix(tag, "-cloud")
}
