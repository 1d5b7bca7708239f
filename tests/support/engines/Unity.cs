// As much of Unity as the editor script names, to check that script's arithmetic. It prints what it is given.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Web.Script.Serialization;
using UnityEngine;

namespace UnityEngine
{
    public class Object { public virtual string name { get; set; } public static void DestroyImmediate(Object it) { GameObject.all.RemoveAll(each => each.transform.IsIn(it)); } }
    public struct Vector2 { public float x, y; public Vector2(float x, float y) { this.x = x; this.y = y; } }
    public struct Vector3
    {
        public float x, y, z;
        public Vector3(float x, float y, float z) { this.x = x; this.y = y; this.z = z; }
        public float magnitude { get { return (float)Math.Sqrt(x * x + y * y + z * z); } }
        public static Vector3 operator -(Vector3 a, Vector3 b) { return new Vector3(a.x - b.x, a.y - b.y, a.z - b.z); }
    }
    public struct Quaternion
    {
        public float x, y, z, w;
        public Quaternion(float x, float y, float z, float w) { this.x = x; this.y = y; this.z = z; this.w = w; }
        public static Quaternion Euler(float x, float y, float z) { return new Quaternion(0, (float)Math.Sin(y * Math.PI / 360), 0, (float)Math.Cos(y * Math.PI / 360)); }
        public static Quaternion LookRotation(Vector3 way) { return Euler(0, (float)(Math.Atan2(way.x, way.z) * 180 / Math.PI), 0); }
    }
    public struct Color32
    {
        public byte r, g, b, a;
        public Color32(byte r, byte g, byte b, byte a) { this.r = r; this.g = g; this.b = b; this.a = a; }
        public byte this[int n] { get { return new[] { r, g, b, a }[n]; } }
    }
    public class Component : Object
    {
        public GameObject gameObject;
        public Transform transform { get { return gameObject.transform; } }
        public override string name { get { return gameObject.name; } set { gameObject.name = value; } }
    }
    public class Transform : Component
    {
        public Transform parent;
        public Vector3 localPosition, localScale;
        public Quaternion localRotation;
        public void SetParent(Transform to, bool stays) { parent = to; }
        public bool IsIn(Object top) { return gameObject == top || parent != null && parent.IsIn(top); }
        public Transform Find(string wanted) { return GameObject.all.Select(each => each.transform).FirstOrDefault(each => each.parent == this && each.name == wanted); }
    }
    public class GameObject : Object
    {
        public static List<GameObject> all = new List<GameObject>();
        public List<Component> parts = new List<Component>();
        public Transform transform;
        public string tag, scene;
        public bool isStatic;
        public GameObject(string title) { name = title; transform = AddComponent<Transform>(); all.Add(this); }
        public static GameObject Find(string path) { return all.FirstOrDefault(each => "/" + each.name == path); }
        public T AddComponent<T>() where T : Component, new() { var part = new T { gameObject = this }; parts.Add(part); return part; }
        public T GetComponent<T>() { return parts.OfType<T>().FirstOrDefault(); }
        public T[] GetComponentsInChildren<T>() { return parts.OfType<T>().ToArray(); }
    }
    public class MeshFilter : Component { public Object sharedMesh; }
    public class MeshCollider : Component { public Object sharedMesh; }
    public class BoxCollider : Component { public Vector3 size, center; }
    public class CapsuleCollider : Component { public float radius, height; }
    public class Renderer : Component { public bool enabled; public Material[] sharedMaterials = { new Material(null) }; }
    public class Material : Object { public int renderQueue; public Material(Material like) { } public void SetFloat(string key, float value) { } public void EnableKeyword(string key) { } }
    public struct LOD { public LOD(float height, Renderer[] renderers) { } }
    public class LODGroup : Component { public void SetLODs(LOD[] levels) { } }
    public enum TextureFormat { RGBA32 }
    public class Texture2D : Object
    {
        byte[] bytes;  // The test has put raw RGBA, bottom row first, in place of the PNG.
        public Texture2D(int width, int height, TextureFormat format, bool mips, bool linear) { }
        public void LoadImage(byte[] data) { bytes = data; }
        public Color32[] GetPixels32() { return Enumerable.Range(0, bytes.Length / 4).Select(n => new Color32(bytes[4 * n], bytes[4 * n + 1], bytes[4 * n + 2], bytes[4 * n + 3])).ToArray(); }
    }
    public class TerrainLayer : Object { public Texture2D diffuseTexture, normalMapTexture, maskMapTexture; public Vector2 tileSize; }
    public class TreePrototype { public GameObject prefab; }
    public struct TreeInstance { public int prototypeIndex; public Vector3 position; public float widthScale, heightScale, rotation; public Color32 color, lightmapColor; }
    public class TerrainData : Object
    {
        public int heightmapResolution, alphamapResolution;
        public Vector3 size;
        public TerrainLayer[] terrainLayers;
        public TreePrototype[] treePrototypes;
        public Dictionary<string, object> given = new Dictionary<string, object>();
        public void SetHeights(int x, int z, float[,] values) { given["heights"] = values; }
        public void SetHoles(int x, int z, bool[,] values) { given["solid"] = values; }
        public void SetAlphamaps(int x, int z, float[,,] values) { given["weights"] = values; }
        public void SetTreeInstances(TreeInstance[] trees, bool snaps) { given["trees"] = trees.Select(each => each.position).ToArray(); given["size"] = size; }
    }
    public class Terrain : Component
    {
        public TerrainData terrainData;
        public bool allowAutoConnect;
        public static GameObject CreateTerrainGameObject(TerrainData data) { var made = new GameObject("Terrain"); made.AddComponent<Terrain>().terrainData = data; return made; }
    }
    public static class JsonUtility { public static T FromJson<T>(string text) { return new JavaScriptSerializer().Deserialize<T>(text); } }
}

namespace UnityEditor
{
    using Object = UnityEngine.Object;
    public class MenuItem : Attribute { public MenuItem(string path) { } }
    public enum TextureImporterType { Default, NormalMap }
    public class AssetImporter { public static AssetImporter GetAtPath(string path) { return File.Exists(path) ? new TextureImporter() : null; } public void SaveAndReimport() { } }
    public class TextureImporter : AssetImporter { public bool sRGBTexture; public TextureImporterType textureType; }
    public static class EditorUtility { public static void SetDirty(Object it) { } }
    public static class Undo { public static void DestroyObjectImmediate(Object it) { Object.DestroyImmediate(it); } public static void RegisterCreatedObjectUndo(Object it, string name) { } }
    public static class AssetDatabase
    {
        static Dictionary<string, Object> made = new Dictionary<string, Object>();
        public static void Refresh() { }
        public static void SaveAssets() { }
        public static void CreateAsset(Object it, string path) { made.Add(path, it); }
        public static T LoadAssetAtPath<T>(string path) where T : Object
        {
            if (made.ContainsKey(path) || !File.Exists(path)) return made.ContainsKey(path) ? (T)made[path] : null;
            return path.EndsWith(".png") ? new Texture2D(0, 0, 0, false, false) as T : PrefabUtility.SaveAsPrefabAsset(null, path) as T;
        }
    }
    public static class PrefabUtility
    {
        public static GameObject SaveAsPrefabAsset(GameObject it, string path) { var asset = new GameObject(Path.GetFileName(path)); Object.DestroyImmediate(asset); return asset; }
        public static Object InstantiatePrefab(GameObject asset, Transform parent)
        {
            var placed = new GameObject(asset.name);
            placed.AddComponent<MeshFilter>().gameObject.AddComponent<Renderer>().transform.SetParent(parent, false);
            return placed;
        }
    }
}

namespace UnityEditor.SceneManagement { public static class EditorSceneManager { public static void MarkSceneDirty(string scene) { } } }

static class Program
{
    static void Main()
    {
        Tilegen_terrain_unity.Build();
        Tilegen_terrain_unity.Build();
        Console.WriteLine(new JavaScriptSerializer { MaxJsonLength = int.MaxValue }.Serialize(GameObject.all.Select(each => new
        {
            each.name, each.tag, at = each.transform.localPosition, group = each.transform.parent?.name,
            parts = each.parts.Select(part => part.GetType().Name), terrain = each.GetComponent<Terrain>()?.terrainData.given,
        })));
    }
}
