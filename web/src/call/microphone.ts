/** Opens the microphone, or explains in the person's terms why it cannot be opened. */

const INSECURE =
  "Browsers allow the microphone only on HTTPS or on localhost. Open this page at such an address, or type instead.";

const ADVICE: Record<string, string> = {
  NotAllowedError:
    "The microphone is blocked. Allow it in this site's settings, beside the address bar, and try again. " +
    "You can still type.",
  NotFoundError: "No microphone was found. Connect one and try again, or type instead.",
  NotReadableError: "The microphone could not be started. Close any other program that is using it and try again.",
};

export async function openMicrophone(): Promise<MediaStream> {
  if (!isSecureContext) throw new Error(INSECURE);
  try {
    return await navigator.mediaDevices.getUserMedia({
      // Without echo cancellation the agent hears itself through the speakers, and stops for its own voice.
      audio: { echoCancellation: true, noiseSuppression: true, channelCount: 1 },
    });
  } catch (cause) {
    const { name, message } = cause as Error;
    throw new Error(ADVICE[name] ?? `The microphone could not be opened: ${message}`, { cause });
  }
}
