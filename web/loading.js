// Shows how far the game has loaded. The game takes the message away when it starts.
export default () => ({
  onProgress({ current, total }) {
    if (total) document.querySelector('#message progress').value = current / total;
  },
  onFailure(error) {
    const why = globalThis.WebAssembly ? error : 'this browser has no WebAssembly';
    document.getElementById('message').textContent = `The game could not be loaded: ${why}`;
  },
});
