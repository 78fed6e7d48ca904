"""Sampling planner: exact two-phase run-ups, a race model to value each touch, a receiver, and a formation."""
import math
import itertools
from pathlib import Path
import numpy as np
from numba import njit
from sim.soccer.lookahead import ball_path

TUNABLE = {
    "mix": (0.8, 0.0, 1.0), "gate": (0.3, 0.05, 0.8), "off": (0.35, -0.1, 0.8), "noise": (0.0, 0.0, 0.5),
    "vo": (2.381, 2.0, 9.0), "delay": (1.327, 0.0, 8.0), "head": (0.1957, 0.0, 0.6), "s0": (15.6, 3.0, 40.0),
    "s1": (2.132, 0.1, 4.0), "cap": (0.7527, 0.5, 1.0), "ext": (18.71, 1.0, 40.0), "hm": (0.276, 0.0, 1.0),
    "mm": (25.4, -10.0, 100.0), "sm": (28.07, 5.0, 80.0), "own0": (0.1485, -0.1, 0.4), "osl": (0.632, 0.0, 1.0),
    "near": (0.1847, 0.0, 0.7), "opp0": (0.021, -0.1, 0.4), "psl": (0.75, 0.0, 1.0), "dang": (0.1192, 0.0, 0.9),
    "lam": (0.00274, 0.0, 0.007), "lt": (0.00381, 0.0, 0.014), "kv": (-0.0395, -0.2, 0.2), "kvx": (0.0416, -0.2, 0.2),
    "edge": (13.07, 3.0, 80.0), "bump": (0.115, 0.0, 0.5), "v1": (5.408, 3.0, 9.0), "cap1": (0.6888, 0.2, 1.0),
    "sg1": (28.95, 3.0, 40.0), "self": (10.5, -40.0, 60.0), "goal": (1.082, 0.6, 1.8),
    "stick": (0.031, 0.0, 0.1), "last": (0.2011, 0.0, 0.3), "pred": (11.98, 0.0, 14.0), "rec": (0.0423, -0.3, 0.3),
    "back": (0.441, 0.0, 1.0), "look": (20.57, 3.0, 60.0),
    "kx": (171.8, 30.0, 250.0), "ks": (0.1092, 0.0, 0.5), "ky": (0.3191, 0.0, 0.8), "df": (0.639, 0.1, 0.9),
    "bd": (230.0, 40.0, 400.0), "fd": (216.3, 0.0, 800.0), "fmax": (1525.5, 1200.0, 1740.0),
    "fw": (128.4, 30.0, 330.0), "fy": (0.209, -0.4, 0.7), "fd2": (368.0, -300.0, 700.0),
    "b1": (-5.0, -300.0, 900.0), "b2": (-97.0, -300.0, 900.0), "b3": (316.0, -300.0, 900.0),
    "b4": (-2.0, -300.0, 900.0), "kw": (1.255, 0.5, 3.0), "n": (167.6, 20.0, 400.0),
}
(VO, DELAY, HEAD, S0, S1, CAP, EXT, HM, MM, SM, OWN0, OSL, NEAR, OPP0, PSL, DANG, LAM, LT, KV, KVX,
 EDGE, BUMP, V1, CAP1, SG1, SELF, GOAL) = range(27)
MIX, GATE, OFF, AMP, NA, NB, NC, HB, STY = 27, 28, 29, 30, 31, 32, 33, 34, 40
ST, TG, LP, LO, LM, LQ, LX, LY, LU, PO = 64, 128, 160, 192, 224, 256, 288, 320, 352, 384
LD, FE, H1, H2, TMP, NW, NF = 448, 480, 576, 640, 672, 704, 88
NET = np.load(Path(__file__).with_suffix(".npz"))
W1, B1, W2, B2, W3, B3 = (np.ascontiguousarray(NET[k]) for k in ("w1", "b1", "w2", "b2", "w3", "b3"))
H = 64
F = np.float32
GRID = np.cumsum(np.linspace(1.0, 6.8, 32)).astype(F)
PERMS = np.array(list(itertools.permutations(range(5))))
jit = njit(fastmath=True, error_model="numpy")


@jit
def clip(x, a, b):
    return min(max(x, a), b)


@jit
def sig(z):
    return F(0.5) + F(0.5) * z / np.sqrt(F(1) + z * z)


@jit
def vopp(x, y, o0, sl, dang):
    y = y - F(400)
    return (x - F(900)) * F(1 / 1800) * sl - o0 - dang * F(160000) / (F(160000) + x * x + y * y)


@jit
def d2(W, i, x, y, c):
    a = W[PO + 4 * i] + W[PO + 4 * i + 2] * c - x
    b = W[PO + 4 * i + 1] + W[PO + 4 * i + 3] * c - y
    return a * a + b * b


@jit
def value(W, T, bx, by, vx, vy, who, px, py, pvx, pvy):
    """The worth of a ball sent off at time T by player `who` (-1: nobody of ours will touch it)."""
    if W.shape[0] != NW:
        return 0.0
    sp = math.sqrt(vx * vx + vy * vy) + 1e-6
    if sp > 15:
        vx *= 15 / sp
        vy *= 15 / sp
        sp = 15.0
    lo = 8 - abs(vy) * 0.25
    L = 800 - 2 * lo
    te = 1000.0
    pg = 0.0
    if abs(vx) > 0.3:
        t = max(((1779.0 if vx > 0 else 20.0) - bx) / vx, 0.0)
        u = (by - lo + vy * t) / (2 * L)
        dy = abs(lo + L * (1 - abs(2 * (u - np.floor(u)) - 1)) - 400)
        if vx > 0:
            m = 200 - 12 * sp / vx - dy
            if m > 0:
                te = t
                pg = min(1.0, 0.5 + 0.5 * m / (W[EDGE] * (0.2 + t / 50)))
        elif dy < 212 and t < 200:
            te = t
            pg = -1.0
    e = F(T * W[EXT] / (T + W[EXT]))
    em = F(T * 4 / (T + 4))
    for i in range(10):
        k = em if i < 5 else e
        W[PO + 4 * i] = W[ST + 4 * i] + W[ST + 4 * i + 2] * k
        W[PO + 4 * i + 1] = W[ST + 4 * i + 1] + W[ST + 4 * i + 3] * k
        k = F(1) - k / (F(4) if i < 5 else W[EXT])
        W[PO + 4 * i + 2] = W[ST + 4 * i + 2] * k
        W[PO + 4 * i + 3] = W[ST + 4 * i + 3] * k
    for i in range(5):
        if i == who:
            W[PO + 4 * i] = 9000.0
    W[PO + 40] = px
    W[PO + 41] = py
    W[PO + 42] = pvx
    W[PO + 43] = pvy
    fte, fx, fvx, flo, fL = F(te), F(bx), F(vx), F(lo), F(L)
    u0, u1 = F((by - lo) / (2 * L)), F(vy / (2 * L))
    hd, hm = F(W[HEAD] * T), F(W[HM] * T)
    own = F(W[OWN0] + (W[KV] * (sp - 10) + W[KVX] * vx) / 15)
    for j in range(32):
        s = min(W[TG + j], fte)
        x = fx + fvx * s
        x = min(x, F(3550) - x)
        x = max(x, F(48) - x)
        w = u0 + u1 * s
        y = flo + fL * (F(1) - abs(F(2) * (w - np.floor(w)) - F(1)))
        c = s * F(6) / (s + F(6))
        do = np.sqrt(min(min(min(d2(W, 5, x, y, c), d2(W, 6, x, y, c)), min(d2(W, 7, x, y, c), d2(W, 8, x, y, c))), d2(W, 9, x, y, c)))
        dm = np.sqrt(min(min(min(d2(W, 0, x, y, c), d2(W, 1, x, y, c)), min(d2(W, 2, x, y, c), d2(W, 3, x, y, c))), d2(W, 4, x, y, c)))
        ds = np.sqrt(d2(W, 10, x, y, c))
        a = max(s - W[DELAY], F(0)) + hd
        W[LP + j] = W[CAP] * sig((W[VO] * a * a / (a + F(4)) + F(32) - do) / (W[S0] + W[S1] * (s + hd)))
        a = s + hm
        z = max(F(7.2) * a * a / (a + F(4)) - dm, F(7.2) * s * s / (s + F(4)) - ds - W[SELF])
        q = sig((z + F(32) - W[MM]) / W[SM]) * min(s * F(0.16), F(1))
        vp = vopp(x, y, W[OPP0], W[PSL], W[DANG])
        gx, gy = F(1779) - x, y - F(400)
        vm = own + W[OSL] * (x - F(900)) * F(1 / 1800) + W[NEAR] * F(160000) / (F(160000) + gx * gx + F(1.5) * gy * gy)
        W[LO + j] = vp - W[LAM] * s
        W[LM + j] = vp + q * (vm - vp) - W[LAM] * s
        W[LX + j] = x
        W[LY + j] = y
        W[LD + j] = do
        W[LU + j] = z
        W[LQ + j] = (F(7.2) * s * s / (s + F(4)) + F(32) - do) / (F(25) + s)
    P, acc, best, vl = F(0), F(0), F(-9), F(0)
    jb = 0
    for j in range(32):
        p = max(P, W[LP + j])
        vl = W[LO + j]
        acc += (p - P) * vl
        P = p
        cur = acc + (F(1) - P) * W[LM + j]
        jb = j if cur > best else jb
        best = max(best, cur)
        if W[TG + j] >= fte:
            break
    if pg > 0:
        end = acc + (1 - P) * (vl + pg * (W[GOAL] - W[LAM] * min(te, 300.0) - vl))
    elif pg < 0:
        end = acc - (1 - P) * 1.3
        best -= F(0.15 * (1 - P))
    else:
        end = acc + (1.0 - P) * vl
    W[FE] = pg
    W[FE + 1] = 80 / (40 + te)
    W[FE + 2] = 2 * P - 1
    W[FE + 3] = 2 * end
    W[FE + 4] = 2 * best
    W[FE + 5] = (W[LX + jb] - 1100) / 500
    W[FE + 6] = abs(W[LY + jb] - 400) / 200 - 1
    W[FE + 7] = min(W[TG + jb], fte) / 40 - 1
    return max(end, best) if who >= 0 else end


@jit
def soft(z):
    return F(1.5) * z / (F(1) + abs(z))


@jit
def features(W, T, bx, by, vx, vy, who, px, py, pvx, pvy):
    """Fills the net's inputs. Call straight after `value` on the same touch."""
    if W.shape[0] != NW:
        return
    vx, vy = limit(vx, vy, 15.0)
    sp = math.sqrt(vx * vx + vy * vy) + 1e-6
    m = 1.0 if by > 400 else -1.0
    yg = 400.0
    if vx > 0.3:
        u = (by - 6 + vy * min((1779 - bx) / vx, 300.0)) / 1576
        yg = 6 + 788 * (1 - abs(2 * (u - np.floor(u)) - 1))
    W[FE + 8] = m * (yg - 400) / 200
    for s in range(8):
        a, b, c = F(-99), F(9999), F(-9999)
        for j in range(4):
            a = max(a, W[LQ + 4 * s + j])
            b = min(b, W[LD + 4 * s + j])
            c = max(c, W[LU + 4 * s + j])
        W[FE + 9 + s] = a * F(0.6)
        W[FE + 17 + s] = (b - F(70)) * F(1 / 70)
        W[FE + 25 + s] = c * F(1 / 80)
    for j in range(24):
        W[FE + 9 + j] = soft(W[FE + 9 + j])
    for j, z in enumerate(((bx - 1100) / 450, m * (by - 400) / 150 - 1.2, vx / 8, m * vy / 8, sp / 4 - 3, 4 * T / (T + 12) - 1.5,
                           2e5 / (1e5 + (1779 - bx) ** 2 + (by - 400) ** 2), pvx / 5, m * pvy / 5,
                           (px - bx) / 30, m * (py - by) / 30)):
        W[FE + 33 + j] = z
    cx, cy = vx / sp, vy / sp
    kp, rear = 5, F(1800)
    for i in range(10):
        W[TMP + i] = (W[PO + 4 * i] - F(bx + 3 * vx)) ** 2 + (W[PO + 4 * i + 1] - F(by + 3 * vy)) ** 2
    for i in range(5, 10):
        r = 0
        for j in range(5, 10):
            r += (W[TMP + j] < W[TMP + i]) | ((W[TMP + j] == W[TMP + i]) & (j < i))
        dx, dy = W[PO + 4 * i] - bx, W[PO + 4 * i + 1] - by
        o = FE + 44 + 4 * r
        W[o] = soft(F((dx * cx + dy * cy) / 200))
        W[o + 1] = soft(F(m * (dy * cx - dx * cy) / 100))
        W[o + 2] = (W[PO + 4 * i + 2] * cx + W[PO + 4 * i + 3] * cy) * 0.25
        W[o + 3] = m * (W[PO + 4 * i + 3] * cx - W[PO + 4 * i + 2] * cy) * 0.25
        if W[PO + 4 * i] > W[PO + 4 * kp]:
            kp = i
    W[FE + 64] = (W[PO + 4 * kp] - 1500) / 300
    W[FE + 65] = m * (W[PO + 4 * kp + 1] - 400) / 200
    W[FE + 66] = m * W[PO + 4 * kp + 3] * 0.25
    W[FE + 67] = soft(F(abs(W[PO + 4 * kp + 1] - yg) / 100 - 1))
    for i in range(5):
        r = 0
        for j in range(5):
            r += (W[TMP + j] < W[TMP + i]) | ((W[TMP + j] == W[TMP + i]) & (j < i))
        rear = min(rear, W[PO + 4 * i])
        if r < 4:
            W[FE + 68 + 2 * r] = soft(F((W[PO + 4 * i] - bx) / 250))
            W[FE + 69 + 2 * r] = soft(F(m * (W[PO + 4 * i + 1] - by) / 200))
        if r == 0:
            W[FE + 76] = W[PO + 4 * i + 2] * 0.3
            W[FE + 77] = m * W[PO + 4 * i + 3] * 0.3
    W[FE + 78] = rear / 400 - 1
    for j in range(9):
        W[FE + 79 + j] = W[STY + j]


@jit
def net(W):
    """The learned, discounted chance of the next goal."""
    if W.shape[0] != NW:
        return F(0)
    for j in range(64):
        W[H1 + j] = B1[j]
    for q in range(11):
        i = 8 * q
        o = FE + i
        a, b, c, d, e, f, g, h = W[o], W[o + 1], W[o + 2], W[o + 3], W[o + 4], W[o + 5], W[o + 6], W[o + 7]
        for j in range(64):
            W[H1 + j] += (a * W1[i, j] + b * W1[i + 1, j] + c * W1[i + 2, j] + d * W1[i + 3, j]
                          + e * W1[i + 4, j] + f * W1[i + 5, j] + g * W1[i + 6, j] + h * W1[i + 7, j])
    for j in range(64):
        W[H1 + j] = max(W[H1 + j], F(0))
    for j in range(32):
        W[H2 + j] = B2[j]
    for q in range(8):
        i = 8 * q
        o = H1 + i
        a, b, c, d, e, f, g, h = W[o], W[o + 1], W[o + 2], W[o + 3], W[o + 4], W[o + 5], W[o + 6], W[o + 7]
        for j in range(32):
            W[H2 + j] += (a * W2[i, j] + b * W2[i + 1, j] + c * W2[i + 2, j] + d * W2[i + 3, j]
                          + e * W2[i + 4, j] + f * W2[i + 5, j] + g * W2[i + 6, j] + h * W2[i + 7, j])
    v = B3[0]
    for j in range(32):
        v += max(W[H2 + j], F(0)) * W3[j]
    return v


@jit
def style(M, W, S, bx, by, goals):
    """Running averages of how the opponents move, and the time since the kick-off."""
    if goals != M[410]:
        M[410], M[411] = goals, 0.0
    M[411] += 1
    M[412] += 1
    sp, db, al, hi, lo, ac, sy, sx = 0.0, 0.0, 0.0, 0.0, 1800.0, 0.0, 0.0, 0.0
    for i in range(5, 10):
        ax, ay = limit(S[i, 2] - M[420 + 2 * i], S[i, 3] - M[421 + 2 * i], 1.5)
        M[420 + 2 * i], M[421 + 2 * i] = S[i, 2], S[i, 3]
        dx, dy = bx - S[i, 0], by - S[i, 1]
        d = math.sqrt(dx * dx + dy * dy) + 1e-6
        sp += math.sqrt(S[i, 2] ** 2 + S[i, 3] ** 2)
        db += d
        al += (S[i, 2] * dx + S[i, 3] * dy) / d
        ac += math.sqrt(ax * ax + ay * ay)
        hi, lo = max(hi, S[i, 0]), min(lo, S[i, 0])
        sy += abs(S[i, 1] - 400)
        sx += abs(S[i, 2])
    k = 1 / min(M[412], 2000.0)
    for j, z in enumerate((sp / 8 - 3, db / 700 - 3, al / 10 - 1, (hi - 1600) / 120, (hi - lo) / 250 - 2,
                           ac / 1.5 - 2.5, sy / 200 - 3, sx / 7 - 2.5)):
        M[400 + j] += k * (z - M[400 + j])
        W[STY + j] = clip(M[400 + j], -3.0, 3.0)
    W[STY + 8] = 2 / (1 + (M[411] / 30) ** 2)


@jit
def survival(W, B, t0):
    """Columns 4 and 5 of B: the chance that no opponent has the ball yet, and the worth of their having it."""
    P, acc = 0.0, 0.0
    if t0 > 0:
        base, a0 = B[t0, 4], B[t0, 5]
        e = t0 * W[EXT] / (t0 + W[EXT])
    else:
        base, a0, e = 1.0, 0.0, 0.0
        B[0, 4], B[0, 5] = 1.0, 0.0
    for t in range(t0 + 1, H + 1):
        s = float(t - t0)
        c = e + (1 - e / W[EXT]) * s * 6 / (s + 6)
        x, y = B[t, 0], B[t, 1]
        d = 1e9
        for i in range(5, 10):
            k = ST + 4 * i
            d = min(d, (W[k] + W[k + 2] * c - x) ** 2 + (W[k + 1] + W[k + 3] * c - y) ** 2)
        a = s if t0 == 0 else max(s - W[DELAY], 0.0) + W[HEAD] * t0
        p = max(P, W[CAP1] * sig((W[V1] * a * a / (a + 4) + 32 - math.sqrt(d)) / (W[SG1] * (0.4 + s / 20))))
        acc += (p - P) * vopp(F(x), F(y), W[OPP0], W[PSL], W[DANG])
        P = p
        B[t, 4], B[t, 5] = base * (1 - P), a0 + base * acc


@jit
def push(vx, vy, wx, wy):
    dx, dy = wx - vx, wy - vy
    d = dx * dx + dy * dy
    if d > 2.25:
        d = 1.5 / math.sqrt(d)
        return dx * d, dy * d
    return dx, dy


@jit
def limit(x, y, m):
    d = x * x + y * y
    if d > m * m:
        d = m / math.sqrt(d)
        return x * d, y * d
    return x, y


@jit
def contact(rx, ry, ux, uy):
    b = rx * ux + ry * uy
    if b >= 0:
        return 9.0
    c = rx * rx + ry * ry - 1024
    if c <= 0:
        return 0.0
    a = ux * ux + uy * uy
    d = b * b - a * c
    if d <= 0:
        return 9.0
    return (-b - math.sqrt(d)) / a


@jit
def run(B, x, y, vx, vy, wx, wy, k, ax, ay, tmax):
    """Steer to velocity w for k ticks, then accelerate by a. Gives the tick of the touch and the state after."""
    for t in range(min(tmax, H)):
        if t < k:
            dx, dy = push(vx, vy, wx, wy)
            vx += dx
            vy += dy
        else:
            vx, vy = limit(vx + ax, vy + ay, 7.5)
        if (y < 24 and vy < 0) or (y > 776 and vy > 0):
            vy = -vy
        if (x < 44 and vx < 0) or (x > 1755 and vx > 0):
            if abs(y - 400) > 175 or x < 24 or x > 1775:
                vx = -vx
        rx, ry = B[t, 0] - x, B[t, 1] - y
        if rx * rx + ry * ry < 3000:
            bx, by = B[t + 1, 0] - B[t, 0], B[t + 1, 1] - B[t, 1]
            s = contact(rx, ry, bx - vx, by - vy)
            if s <= 1:
                nx, ny = rx + (bx - vx) * s, ry + (by - vy) * s
                d = 1 / math.sqrt(nx * nx + ny * ny + 1e-9)
                nx *= d
                ny *= d
                if s > 0.5:
                    ux, uy = B[t + 1, 2], B[t + 1, 3]
                else:
                    ux, uy = limit(B[t, 2], B[t, 3], 15.0)
                j = max((vx - ux) * nx + (vy - uy) * ny, 0.0)
                ux += 1.8 * j * nx
                uy += 1.8 * j * ny
                return (t + 1, B[t, 0] + bx * s + ux * (1 - s), B[t, 1] + by * s + uy * (1 - s), ux, uy,
                        x + vx, y + vy, vx - 0.2 * j * nx, vy - 0.2 * j * ny, nx, ny, t + s)
        x += vx
        y += vy
    return (0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)


@jit
def solve(x, y, vx, vy, gx, gy, tc, k, ax, ay):
    """The cruise velocity that brings a player to g at time tc, and by how much it misses."""
    T = int(math.ceil(tc))
    m = T - k
    f = T - tc
    q = m * (m + 1) * 0.5 - f * m
    ex, ey = gx - x - vx * tc - ax * q * 0.7, gy - y - vy * tc - ay * q * 0.7
    wx, wy, err = vx, vy, 0.0
    for it in range(3):
        E = math.sqrt(ex * ex + ey * ey) + 1e-9
        b = tc + 0.5
        D = min(1.5 * (b - math.sqrt(max(b * b - E * 4 / 3, 0.0))), 1.5 * k)
        wx, wy = limit(vx + ex / E * D, vy + ey / E * D, 7.5)
        if it == 2:
            break
        D = math.sqrt((wx - vx) ** 2 + (wy - vy) ** 2)
        lag = max(D / 3 - 0.5, 0.0)
        px, py = x + wx * k - (wx - vx) * lag, y + wy * k - (wy - vy) * lag
        ux, uy = wx, wy
        for _ in range(m):
            ux, uy = limit(ux + ax, uy + ay, 7.5)
            px += ux
            py += uy
        dx, dy = gx - px + ux * f, gy - py + uy * f
        err = dx * dx + dy * dy
        if err < 0.5 or err > 2500:
            break
        ex += dx
        ey += dy
    return wx, wy, err


@jit
def bumps(W, i, wx, wy, k, ax, ay, T):
    x, y, vx, vy = float(W[ST + 4 * i]), float(W[ST + 4 * i + 1]), float(W[ST + 4 * i + 2]), float(W[ST + 4 * i + 3])
    worst = 0.0
    for t in range(min(T - 1, 16)):
        if t < k:
            dx, dy = push(vx, vy, wx, wy)
            vx += dx
            vy += dy
        else:
            vx, vy = limit(vx + ax, vy + ay, 7.5)
        x += vx
        y += vy
        if t % 2 == 0 or t == T - 2:
            for j in range(10):
                o = ST + 4 * j
                d = (W[o] + W[o + 2] * (t + 1) - x) ** 2 + (W[o + 1] + W[o + 3] * (t + 1) - y) ** 2
                if d < 2600 and j != i:
                    worst = max(worst, min(1.0, (2600 - d) / 600) * (1 - t / 20) * (1.0 if j > 4 else 0.5))
    return worst


@jit
def search(W, B, t0, skip, N, M, R, rng):
    """Best run-up of each player on path B after tick t0. Rows of R: w, k, a, value, tick, ball, normal, time."""
    feas = np.zeros((5, H), np.int64)
    nf = np.zeros(5, np.int64)
    wt = np.zeros(5)
    tend = H
    W[HB] = -9.0
    for t in range(H + 1):
        if B[t, 0] < 12 or B[t, 0] > 1787:
            tend = t
            break
    for i in range(5):
        R[i, 5] = -9.0
        if i == skip:
            continue
        o = ST + 4 * i
        for t in range(t0 + 1, tend + 1):
            c = t * 6 / (t + 6)
            r = 7.5 * t * t / (t + 3) + 42
            if (W[o] + W[o + 2] * c - B[t, 0]) ** 2 + (W[o + 1] + W[o + 3] * c - B[t, 1]) ** 2 < r * r:
                feas[i, nf[i]] = t
                nf[i] += 1
        if nf[i]:
            t = feas[i, 0]
            wt[i] = (B[t, 4] + 0.1) / (12.0 + t - t0) ** 2
    tot = wt.sum()
    if tot <= 0:
        return
    for i in range(5):
        if nf[i] == 0:
            continue
        o = ST + 4 * i
        x, y, vx, vy = float(W[o]), float(W[o + 1]), float(W[o + 2]), float(W[o + 3])
        hb = -9.0
        for it in range(4 + int(N * wt[i] / tot)):
            tmax = tend
            u = rng.random()
            have = R[i, 5] > -8
            if it < 2:
                m = 100 * it + 16 * i
                if M[m + 6] <= 0:
                    continue
                wx, wy, k, ax, ay = M[m], M[m + 1], int(M[m + 2]), M[m + 3], M[m + 4]
                tmax = min(tend, int(M[m + 6]) + 6)
            elif have and u < 0.3:
                T = R[i, 6]
                s = rng.random()
                s = 0.3 + 14 * s * s
                wx, wy, k, ax, ay = R[i, 0], R[i, 1], int(R[i, 2]), R[i, 3], R[i, 4]
                if k > 0 and (u < 0.2 or k >= T):
                    s *= 2 / T
                    wx, wy = limit(wx + s * (rng.random() - 0.5), wy + s * (rng.random() - 0.5), 7.5)
                else:
                    s *= 4 / (T - k + 1) ** 2
                    ax, ay = limit(ax + s * (rng.random() - 0.5), ay + s * (rng.random() - 0.5), 1.5)
                tmax = min(tend, int(T) + 3)
            elif u > 0.85 and feas[i, 0] < 9:
                k = 0
                wx, wy = vx, vy
                ax, ay = limit(4 * rng.random() - 2, 4 * rng.random() - 2, 1.5)
                tmax = min(tend, 14)
            else:
                if it == 2 and not have:
                    m = 100 * (t0 > 0) + 16 * i
                    if M[m + 6] <= 0:
                        continue
                    tc, nx, ny = M[m + 13], M[m + 11], M[m + 12]
                    mm = int(M[m + 6] - M[m + 2])
                    ax, ay = M[m + 3], M[m + 4]
                elif have and u < 0.52:
                    s = rng.random()
                    tc = R[i, 13] + (rng.random() - 0.6) * 6 * s
                    s *= (rng.random() - 0.5) * 0.5 * s
                    nx, ny = R[i, 11] - s * R[i, 12], R[i, 12] + s * R[i, 11]
                    mm = int(R[i, 6] - R[i, 2] + 3 * rng.random() - 0.9)
                    ax, ay = limit(R[i, 3] + nx * 0.5 + rng.random() - 0.5, R[i, 4] + ny * 0.5 + rng.random() - 0.5, 1.5)
                else:
                    s = rng.random()
                    t = feas[i, int(s * s * min(nf[i], 28))]
                    tc = t - rng.random()
                    s = rng.random()
                    if s < 0.5:
                        gy = 215 + 370 * rng.random()
                        if s < 0.1:
                            gy = 10 - gy
                        elif s < 0.2:
                            gy = 1590 - gy
                        nx, ny = limit(100 * (1779 - B[t, 0]), 100 * (gy - B[t, 1]), 12 + 7 * rng.random())
                    else:
                        nx, ny = limit(200 * rng.random() - 85, 200 * rng.random() - 100, 4 + 14 * rng.random())
                    nx -= B[t, 2]
                    ny -= B[t, 3]
                    mm = int(8 * rng.random())
                    ax, ay = limit(nx * 100, ny * 100, 1.5)
                if tc < t0 + 0.01 or tc > tend - 0.01:
                    continue
                t = int(tc)
                s = tc - t
                d = 32 / math.sqrt(nx * nx + ny * ny + 1e-9)
                gx = B[t, 0] + (B[t + 1, 0] - B[t, 0]) * s - nx * d
                gy = B[t, 1] + (B[t + 1, 1] - B[t, 1]) * s - ny * d
                if gy < 20 or gy > 780:
                    continue
                k = max(1, t + 1 - max(mm, 0))
                wx, wy, err = solve(x, y, vx, vy, gx, gy, tc, k, ax, ay)
                if err > 700:
                    continue
                tmax = min(tend, t + 4)
            T1, bx, by, ux, uy, px, py, qx, qy, nx, ny, tc = run(B, x, y, vx, vy, wx, wy, k, ax, ay, tmax)
            if T1 <= t0:
                continue
            v = value(W, float(T1), bx, by, ux, uy, i, px, py, qx, qy)
            base = B[T1, 5] - W[LT] * (T1 - t0)
            hand = base + B[T1, 4] * v
            W[HB] = max(W[HB], hand)
            hb = max(hb, hand)
            if hand < hb - W[GATE] * B[T1, 4]:
                continue
            if W[MIX] > 0:
                features(W, float(T1), bx, by, ux, uy, i, px, py, qx, qy)
                v += W[MIX] * (1.4 * min(net(W), 1.0) - W[OFF] - v)
            if W[AMP] > 0:
                v += W[AMP] * math.sin(W[NA] * ux + W[NB] * uy + W[NC])
            v = base + B[T1, 4] * v
            if v > R[i, 5]:
                v -= W[BUMP] * bumps(W, i, wx, wy, k, ax, ay, T1)
                if v > R[i, 5]:
                    for j, z in enumerate((wx, wy, float(min(k, T1)), ax, ay, v, float(T1), bx, by, ux, uy, nx, ny, tc)):
                        R[i, j] = z


@jit
def follow(R, i, S, out):
    if R[i, 2] > 0:
        out[i, 0], out[i, 1] = push(S[i, 2], S[i, 3], R[i, 0], R[i, 1])
    else:
        out[i, 0], out[i, 1] = R[i, 3], R[i, 4]


@jit
def keep(R, M, o):
    for i in range(5):
        m = o + 16 * i
        for j in range(14):
            M[m + j] = R[i, j]
        M[m + 2] = max(R[i, 2] - 1, 0.0)
        M[m + 6] = R[i, 6] - 1 if R[i, 5] > -8 else 0.0
        M[m + 13] -= 1


@njit
def move(view):
    M = view.memory
    W = np.zeros(NW, F)
    for j, z in enumerate((
            view.params.vo, view.params.delay, view.params.head, view.params.s0, view.params.s1, view.params.cap,
            view.params.ext, view.params.hm, view.params.mm, view.params.sm, view.params.own0, view.params.osl,
            view.params.near, view.params.opp0, view.params.psl, view.params.dang, view.params.lam, view.params.lt,
            view.params.kv, view.params.kvx, view.params.edge, view.params.bump, view.params.v1, view.params.cap1,
            view.params.sg1, view.params.self, view.params.goal, view.params.mix, view.params.gate, view.params.off)):
        W[j] = z
    for j in range(32):
        W[TG + j] = GRID[j]
    S = np.empty((10, 4))
    for i in range(5):
        for j in range(2):
            S[i, j], S[i, j + 2] = view.my_pos[i, j], view.my_vel[i, j]
            S[i + 5, j], S[i + 5, j + 2] = view.opp_pos[i, j], view.opp_vel[i, j]
    for i in range(10):
        for j in range(4):
            W[ST + 4 * i + j] = S[i, j]
    style(M, W, S, view.ball_pos[0], view.ball_pos[1], float(view.my_score + view.opp_score))
    if view.params.noise > 0:  # exploration, for training games only
        if M[411] % 45 == 1:
            M[310] = view.params.noise * max(0.0, 1.6 * view.rng.random() - 0.6)
            M[311], M[312] = 0.7 * view.rng.random() - 0.35, 0.7 * view.rng.random() - 0.35
            M[313] = 6.283 * view.rng.random()
        for j in range(4):
            W[AMP + j] = M[310 + j]
    B = np.zeros((H + 1, 6))
    ball_path(view.ball_pos, view.ball_vel, B[:, :4])
    survival(W, B, 0)
    # An opponent about to hit the ball bends its path.
    th = int(view.params.pred) + 1
    hit = np.zeros(4)
    found = False
    for i in range(5, 10):
        ax, ay = limit(S[i, 2] - M[200 + 2 * i], S[i, 3] - M[201 + 2 * i], 1.5)
        M[200 + 2 * i], M[201 + 2 * i] = S[i, 2], S[i, 3]
        r = run(B, S[i, 0], S[i, 1], S[i, 2], S[i, 3], 0.0, 0.0, 0, ax, ay, th - 1)
        if r[0] > 0:
            th, found = r[0], True
            hit[0], hit[1], hit[2], hit[3] = r[1], r[2], r[3], r[4]
    if found:
        ball_path(hit[:2], hit[2:], B[th:, :4])
        survival(W, B, th)
    out = np.zeros((5, 2))
    busy = np.zeros(5, np.bool_)
    R = np.zeros((5, 14))
    R2 = np.zeros((5, 14))
    R2[:, 5] = -9.0
    search(W, B, 0, -1, view.params.n, M, R, view.rng)
    rear = np.argmin(S[:5, 0])
    leave = value(W, 0.0, B[0, 0], B[0, 1], B[0, 2], B[0, 3], -1, 9000.0, 0.0, 0.0, 0.0)
    a, best = -1, -8.0
    for i in range(5):
        v = R[i, 5] + view.params.stick * (M[300] == i + 1) - view.params.last * (i == rear)
        if v > best:
            a, best = i, v
    if leave > W[HB] and leave > 0.3 and not found:
        a = -1
    M[300] = a + 1
    C = B.copy()
    T, b = 0, -1
    if a >= 0:
        busy[a] = True
        follow(R, a, S, out)
        T = int(R[a, 6])
        if B[T, 4] < view.params.back:
            # Likely beaten to it: keep shape around the ball's present path.
            T = 0
        else:
            ball_path(R[a, 7:9], R[a, 9:11], C[T:, :4])
            C[T, 4], C[T, 5] = 1.0, 0.0
            survival(W, C, T)
            search(W, C, T, a, view.params.n * 0.5, M, R2, view.rng)
            best = value(W, float(T), R[a, 7], R[a, 8], R[a, 9], R[a, 10], -1, 9000.0, 0.0, 0.0, 0.0) + view.params.rec
            best += R2[:, 5].max() - W[HB]  # whether to receive at all is judged on the race model's scale
            for i in range(5):
                if R2[i, 5] < -8:
                    continue
                v = R2[i, 5] + view.params.stick * (M[301] == i + 1) - 2 * view.params.last * (i == rear)
                if v > best:
                    b, best = i, v
            if b >= 0:
                busy[b] = True
                follow(R2, b, S, out)
    M[301] = b + 1
    keep(R, M, 0)
    keep(R2, M, 100)
    # The others take up roles around the place of the next contest.
    ta = min(H, T + int(view.params.look))
    for t in range(T + 1, ta):
        if C[t, 4] < 1 - 0.6 * W[CAP1] or (b >= 0 and t >= R2[b, 6]):
            ta = t
            break
    cx, cy = C[ta, 0], C[ta, 1]
    G = np.empty((5, 3))
    G[0, 0] = view.params.kx + view.params.ks * cx
    G[0, 1] = 400 + clip((cy - 400) * view.params.ky * 900 / (cx + 400), -150.0, 150.0)
    for t in range(1, H + 1):
        if B[t, 0] < G[0, 0] <= B[t - 1, 0] and B[H, 0] < 12:
            G[0, 1] = B[t, 1]
    G[1, 0], G[1, 1] = 40 + (cx - 40) * view.params.df, 400 + (cy - 400) * view.params.df
    dx, dy = limit(40 - cx, 400 - cy, view.params.bd)
    G[2, 0], G[2, 1] = cx + dx, cy + dy
    if abs(cy - 400) > 80 or M[302] == 0:
        M[302] = 1.0 if cy > 400 else -1.0
    for r2 in range(3, 5):
        G[r2, 0] = clip(cx + (view.params.fd if r2 == 3 else view.params.fd2), 100.0, view.params.fmax)
        G[r2, 1] = clip(400 + view.params.fy * (cy - 400) + view.params.fw * M[302] * (2 * r2 - 7), 40.0, 760.0)
    G[0, 2], G[1, 2], G[2, 2], G[3, 2], G[4, 2] = 3000.0, view.params.b1, view.params.b2, view.params.b3, view.params.b4
    cost = np.zeros((5, 5))
    for i in range(5):
        if not busy[i]:
            for j in range(5):
                d = math.sqrt((S[i, 0] + 4 * S[i, 2] - G[j, 0]) ** 2 + (S[i, 1] + 4 * S[i, 3] - G[j, 1]) ** 2)
                cost[i, j] = d * (0.7 + d / 1500) * (view.params.kw if j == 0 else 1.0) - G[j, 2]
    pb, best = 0, 1e18
    for p in range(120):
        v = 0.0
        for i in range(5):
            v += cost[i, PERMS[p, i]]
        if v < best:
            pb, best = p, v
    for i in range(5):
        if busy[i]:
            continue
        j = PERMS[pb, i]
        dx, dy = G[j, 0] - S[i, 0], G[j, 1] - S[i, 1]
        d = math.sqrt(dx * dx + dy * dy) + 1e-6
        s = min(7.5, math.sqrt(2.2 * d), 0.5 * d) / d
        wx, wy = dx * s, dy * s
        for o in range(10):
            if o != i:
                ex, ey = S[i, 0] - S[o, 0] + 4 * (S[i, 2] - S[o, 2]), S[i, 1] - S[o, 1] + 4 * (S[i, 3] - S[o, 3])
                d = math.sqrt(ex * ex + ey * ey) + 1e-6
                if d < 64 and (o < 5 or j > 0):
                    s = (64 - d) / d * (0.5 if o < 5 and busy[o] else 0.15)
                    wx += ex * s
                    wy += ey * s
        # Stay out of the way of our own ball.
        if a < 0 or T > 0:
            for t in range(1, min(H, int(R2[b, 6]) if b >= 0 else T + 30)):
                if C[t, 2] > 0 or j > 0:
                    c = min(t, 6)
                    ex, ey = S[i, 0] + c * S[i, 2] - C[t, 0], S[i, 1] + c * S[i, 3] - C[t, 1]
                    if ex * ex + ey * ey < 2500 and t < 25 and (a >= 0 or C[t, 2] > 0):
                        s = 1.0 if ey * C[t, 2] - ex * C[t, 3] > 0 else -1.0
                        wx, wy = limit(-C[t, 3] * s * 9, C[t, 2] * s * 9, 7.5)
                        break
        wx, wy = limit(wx, wy, 7.5)
        out[i, 0], out[i, 1] = wx - S[i, 2], wy - S[i, 3]
    return out
