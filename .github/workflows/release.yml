# Started by hand on the default branch. CONTRIBUTING.md has the steps.
name: release

on: workflow_dispatch

permissions: {}

concurrency: release

jobs:
  release:
    name: release
    if: github.ref_name == github.event.repository.default_branch
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: write # for the tags and the release
      packages: write # for the image
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Read the version
        id: version
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          version=$(sed -n 's/^version = "\(.*\)"$/\1/p' pyproject.toml)
          gh auth setup-git
          released=$(git ls-remote --tags origin "refs/tags/v$version")
          if [ -n "$released" ]; then
            echo "::error::v$version is already released. Raise the version in pyproject.toml."
            exit 1
          fi
          echo "version=$version" >> "$GITHUB_OUTPUT"
      - name: Publish the image
        id: image
        env:
          GH_TOKEN: ${{ github.token }}
          VERSION: ${{ steps.version.outputs.version }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          sudo apt-get update -qq && sudo apt-get install -qq --yes qemu-user-static
          docker buildx create --use
          docker buildx build --platform linux/amd64,linux/arm64 --push --tag "$image:v$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
            --metadata-file "$RUNNER_TEMP/image.json" .
          pinned="$image@$(jq --raw-output '."containerimage.digest"' "$RUNNER_TEMP/image.json")"
          for platform in linux/amd64 linux/arm64; do
            docker run --rm --network none --pull always --platform "$platform" "$image:v$VERSION" --help
          done
          docker buildx imagetools create --tag "$image:v${VERSION%%.*}" "$pinned"
          # No tag may point at an image that users cannot pull.
          docker logout ghcr.io
          if ! docker manifest inspect "$pinned" > /dev/null; then
            echo "::error::Make the package public in its settings, then run this again."
            exit 1
          fi
          echo "pinned=$pinned" >> "$GITHUB_OUTPUT"
      - name: Tag a commit that pulls the image
        env:
          GH_TOKEN: ${{ github.token }}
          PINNED: ${{ steps.image.outputs.pinned }}
          VERSION: ${{ steps.version.outputs.version }}
        run: |
          git switch --detach
          sed -i "s|^  image: Dockerfile$|  image: docker://$PINNED|" action.yml
          git -c user.name='github-actions[bot]' \
            -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Release $VERSION" action.yml
          git push --atomic origin "HEAD:refs/tags/v$VERSION" "+HEAD:refs/tags/v${VERSION%%.*}"
          gh release create "v$VERSION" --verify-tag --generate-notes
